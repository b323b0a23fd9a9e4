#include "sync/backup/plain_files.hpp"

#include <algorithm>

#include "base/paths.hpp"
#include "sync/copy/fingerprints.hpp"

namespace stage::backup {
namespace {

void record_with_folders(Manifest& manifest, const Item& item,
                         std::optional<std::int64_t> copy_time, std::uint32_t number) {
  for (std::string_view above = item.path; !above.empty();) {
    above = parent_of(above);
    const Version* folder = manifest.newest(above);
    if (folder != nullptr && folder->is_live() && folder->kind == Kind::folder) break;
    manifest.record({std::string(above), Kind::folder, 0755, {0, item.stamp.mtime}}, std::nullopt,
                    number);
  }
  manifest.record(item, copy_time, number);
}

void take_up_packs(Store& store, std::uint32_t number) {
  Manifest& manifest = store.manifest;
  const std::uint32_t first_unnamed = manifest.id.number + (manifest.run.complete ? 1 : 0);
  for (const Pack& pack : store.packs) {
    if (snapshot_number_of(pack) < first_unnamed) continue;
    for (const Member& member : pack.members) {
      if (store.is_sound(pack, member) && !manifest.has(member))
        record_with_folders(manifest, member, std::nullopt, number);
    }
  }
}

}  // namespace

Result<ByName<Digest>> hash_files(Transport& place, const std::string& root, const Tree& tree,
                                  const std::vector<std::string>& paths, bool follow_links,
                                  const Endpoints& ends) {
  ByName<Digest> digests;
  if (paths.empty()) return digests;
  std::vector<FingerprintRequest> requests;
  std::uint64_t bytes = 0;
  for (const std::string& path : paths) {
    requests.push_back({join_path(root, path), tree.entries.at(path), follow_links});
    bytes += requests.back().seen.stamp.size;
  }
  ends.observer.on_phase(Phase::comparing, requests.size(), bytes);
  STAGE_ASSIGN(const auto answers,
               take_fingerprints(place, requests, ends.observer, ends.throttle, ends.cancel));
  for (std::size_t i = 0; i < paths.size(); ++i) {
    if (answers[i]) digests.emplace(paths[i], *answers[i]->digest);
  }
  return digests;
}

Result<ByName<Digest>> recognise_copies(const Store& store, const Tree& plain,
                                        const std::string& source_root, const Tree& source,
                                        bool follow_links, const Endpoints& ends) {
  std::vector<std::string> paths;
  std::vector<FingerprintRequest> copies;
  std::vector<FingerprintRequest> originals;
  for (const auto& [path, entry] : plain.entries) {
    const Entry* original = find_named(source.entries, path);
    if (entry.kind != Kind::file || original == nullptr || original->kind != Kind::file ||
        original->stamp.size != entry.stamp.size || store.manifest.holder(path, entry) != nullptr ||
        store.place.recorded_digest(store.at(path), entry.stamp, ends.cancel))
      continue;
    paths.push_back(path);
    copies.push_back({store.at(path), entry, false, true});
    originals.push_back({join_path(source_root, path), *original, follow_links, true});
  }
  ByName<Digest> digests;
  if (paths.empty() || !ends.source.capabilities().local || !store.place.can_checksum(ends.cancel))
    return digests;
  ends.observer.on_phase(Phase::comparing, 2 * paths.size(), 0);
  STAGE_ASSIGN(const auto theirs,
               take_fingerprints(store.place, copies, ends.observer, ends.throttle, ends.cancel));
  STAGE_ASSIGN(const auto ours, take_fingerprints(ends.source, originals, ends.observer,
                                                  ends.throttle, ends.cancel));
  for (std::size_t i = 0; i < paths.size(); ++i) {
    if (ours[i] && theirs[i] && ours[i]->digest && ours[i]->sha256 == theirs[i]->sha256)
      digests.emplace(paths[i], *ours[i]->digest);
  }
  return digests;
}

Result<ByName<Digest>> identify_plain(const Store& store, const Tree& plain, const Tree* source,
                                      const Endpoints& ends, ByName<Digest> known) {
  std::vector<std::string> doubtful;
  for (const auto& [path, entry] : plain.entries) {
    if (entry.kind != Kind::file || known.contains(path)) continue;
    if (const Version* holder = store.manifest.holder(path, entry)) {
      if (!store.is_noted_damaged(path, holder->digest))
        known.emplace_hint(known.end(), path, holder->digest);
      continue;
    }
    const std::uint64_t size = entry.stamp.size;
    const History* history = find_named(store.manifest.paths, path);
    const Entry* original = source == nullptr ? nullptr : find_named(source->entries, path);
    const auto as_large = [size](const Version& version) {
      return version.is_file() && version.stamp.size == size;
    };
    if ((history != nullptr && std::any_of(history->begin(), history->end(), as_large)) ||
        (original != nullptr && original->kind == Kind::file && original->stamp.size == size)) {
      doubtful.push_back(path);
    }
  }
  STAGE_ASSIGN(ByName<Digest> read,
               hash_files(store.place, store.root.path, plain, doubtful, false, ends));
  known.merge(read);
  return known;
}

Status take_up_strays(Store& store, const Tree& plain, std::uint32_t number,
                      const Endpoints& ends) {
  Manifest& manifest = store.manifest;
  std::vector<std::string> strays;
  for (const auto& [path, entry] : plain.entries) {
    if (entry.kind != Kind::file || manifest.holder(path, entry) != nullptr) continue;
    // A run keeps the old version before it replaces one. Without that, this is no work of ours.
    const Version* old = manifest.newest(path);
    if (old == nullptr || !old->is_file() || store.has_version(*old) || store.has_packed(*old))
      strays.push_back(path);
  }
  manifest.run.added = manifest.run.changed = manifest.run.vanished = 0;
  take_up_packs(store, number);
  STAGE_ASSIGN(const ByName<Digest> digests,
               hash_files(store.place, store.root.path, plain, strays, false, ends));
  for (const auto& [path, digest] : digests) {
    const Entry& entry = plain.entries.at(path);
    record_with_folders(
        manifest,
        {path, Kind::file, entry.mode, {entry.stamp.size, entry.stamp.mtime}, true, digest},
        entry.stamp.mtime.seconds, number);
  }
  return {};
}

}  // namespace stage::backup
