#include "sync/store/plain_files.hpp"

#include <algorithm>

#include "sync/copy/probes.hpp"
#include "sync/scan/tree_reader.hpp"
#include "sync/store/locate.hpp"

namespace stage::backup {

void Hashing::add(FingerprintRequest request, std::optional<Digest>& answer, Wholeness* wholeness) {
  requests_.push_back(std::move(request));
  answers_.emplace_back(&answer, wholeness);
}

Status Hashing::run(Transport& place, const Endpoints& ends) {
  if (requests_.empty()) return {};
  std::uint64_t bytes = 0;
  for (const FingerprintRequest& request : requests_) bytes += request.seen.stamp.size;
  ends.observer.on_phase(Phase::comparing, requests_.size(), bytes);
  STAGE_ASSIGN(const auto read,
               take_fingerprints(place, requests_, ends.observer, ends.throttle, ends.cancel));
  for (std::size_t i = 0; i < read.size(); ++i) {
    const auto [digest, wholeness] = answers_[i];
    if (read[i]) *digest = read[i]->digest;
    if (read[i] && wholeness != nullptr) *wholeness = read[i]->wholeness;
  }
  return {};
}

std::optional<Digest> known_content(const Store& store, const History& history, const Entry& copy) {
  const Version* holder = holder_of(history, copy);
  const auto& notes = store.inventory.damage_notes;
  if (holder == nullptr ||
      (!notes.empty() && notes.contains(damage_note_path(holder->path, holder->digest))))
    return std::nullopt;
  return holder->digest;
}

Result<std::vector<Wholeness>> probe_stored(const Store& store,
                                            const std::vector<Version>& versions,
                                            const Cancel& cancel) {
  std::vector<Probe> probes;
  for (const Version& version : versions) {
    const Location place = archived(store, version, std::nullopt).locations.at(0);
    probes.push_back({place.path, version.stamp.size, place.offset});
  }
  return probe_wholeness(store.place, probes, cancel);
}

bool may_be_a_version(const History& history, const Entry& copy) {
  return copy.kind == Kind::file && std::ranges::any_of(history, [&copy](const Version& version) {
           return version.is_file() && version.stamp.size == copy.stamp.size;
         });
}

Status for_each_path(const Store& store, const Tree& plain,
                     const std::function<bool(const History&)>& wanted,
                     const std::function<void(const PathInBackup&)>& visit, const Endpoints& ends) {
  TreeReader copies(plain);
  for (Cursor<History> histories = store.catalog.histories(); histories.front() != nullptr;) {
    if (ends.cancel.requested()) return cancelled_error();
    std::deque<PathInBackup> batch;
    Hashing hashing;
    for (History& history : histories.take(kPathsAtOnce)) {
      if (!wanted(history)) continue;
      auto& [versions, copy, digest] = batch.emplace_back(PathInBackup{std::move(history)});
      copy = copies.entry_at(versions[0].path);
      if (const Version* holder = copy ? holder_of(versions, *copy) : nullptr)
        digest = holder->digest;
      if (copy && !digest && may_be_a_version(versions, *copy))
        hashing.add({store.at(versions[0].path), *copy}, digest);
    }
    STAGE_TRY(hashing.run(store.place, ends));
    for (const PathInBackup& path : batch) visit(path);
  }
  return {};
}

}  // namespace stage::backup
