#include "sync/plan/duplicates.hpp"

#include <list>
#include <unordered_map>

#include "base/paths.hpp"
#include "sync/copy/fingerprints.hpp"

namespace stage {
namespace {

/// A file at the destination whose content the ledger knows.
struct Known {
  std::string path;
  const Record* record;
  Step* leaving = nullptr;  ///< If it is about to be deleted.
};

class DuplicateFinder {
public:
  explicit DuplicateFinder(Run& run) : run_(run), ends_(run.ends) {}

  Status match() {
    gather_known();
    if (known_.empty()) return {};
    for (Step& step : run_.plan.steps) {
      if (may_have_a_duplicate(step)) consider(step);
    }
    STAGE_TRY(read_candidates());
    spare_what_is_replaced();
    return {};
  }

private:
  [[nodiscard]] bool may_be_copied(const Step& step) const {
    const Capabilities& there = run_.rules.destination;
    // A copy made there would fill the holes, and one on this machine would spare nothing.
    return step.source_is(Kind::file) && step.source->stamp.size >= kWorthCopying &&
           !step.source->sparse && (step.destination ? there.copies_parts : there.copies) &&
           !(there.local && run_.rules.source.local);
  }

  static bool may_have_a_duplicate(const Step& step) {
    return step.writes() && !step.resume && !step.is_marker && !step.bundled &&
           !step.source_is(Kind::folder) && !step.destination_is(Kind::folder);
  }

  /// What a file shares with its duplicate before either is read. Where reading costs as much as
  /// sending, the time must agree too, as it does after a rename.
  [[nodiscard]] std::string looks_of(Kind kind, const Stamp& stamp) const {
    return kind == Kind::link        ? "link"
           : run_.rules.source.local ? std::to_string(stamp.size)
                                     : format_stamp({stamp.size, stamp.mtime});
  }

  void gather_known() {
    std::set<std::uint64_t> sizes;
    std::set<std::string> passed_over;
    for (Step& step : run_.plan.steps) {
      if (may_have_a_duplicate(step) && may_be_copied(step)) sizes.insert(step.source->stamp.size);
      const bool leaves = step.is(Verdict::remove) && !step.findings.in_the_way &&
                          !step.destination_is(Kind::folder);
      if (step.agreed() != nullptr && (leaves || !is_as_recorded(step)))
        passed_over.insert(destination_path(step));
      if (leaves && is_as_recorded(step)) add({destination_path(step), step.agreed(), &step});
    }
    for (const Pair& pair : run_.pairs) {
      if (sizes.empty()) break;
      pair.ledger->for_each_file(
          [&](std::string_view folder, std::string_view name, const Record& record) {
            if (!record.destination.trusted || !sizes.contains(record.destination.stamp.size))
              return;
            std::string path = join_path(join_path(pair.destination_root, folder), name);
            if (!passed_over.contains(path)) add({std::move(path), &records_.emplace_back(record)});
          });
    }
  }

  void add(Known file) {
    const Known& kept = known_.emplace_back(std::move(file));
    const Record& record = *kept.record;
    by_looks_[looks_of(record.kind, record.source.stamp)].push_back(&kept);
    if (record.digest) file_under(content_key(record.kind, *record.digest), kept);
    // When a folder is renamed, its files keep their inodes and times.
    if (record.source.trusted && record.source.stamp.token != 0 && run_.rules.source.shows_inodes)
      file_under(format_stamp(record.source.stamp), kept);
  }

  static std::string content_key(Kind kind, Digest digest) {
    return (kind == Kind::link ? "l" : "f") + digest.hex();
  }

  void file_under(const std::string& key, const Known& file) {
    auto& files = by_content_[key];
    files.insert(file.leaving != nullptr ? files.begin() : files.end(), &file);
  }

  void consider(Step& step) {
    const Entry& source = *step.source;
    const auto alike = by_looks_.find(looks_of(source.kind, source.stamp));
    // Those that are leaving come first.
    if (alike == by_looks_.end() ||
        !(may_be_copied(step) || (!step.destination && alike->second[0]->leaving != nullptr)))
      return;
    if (alike->second.size() == 1 && alike->second[0]->path == destination_path(step)) return;
    if (run_.rules.source.shows_inodes && pair_up(step, format_stamp(source.stamp))) return;
    const auto digest = source.kind == Kind::link ? Digest::of(source.target)
                        : step.comparison.source  ? step.comparison.source
                                                  : ends_.source.digest_of(source_path(step));
    if (digest)
      pair_up(step, content_key(source.kind, *digest));
    else
      unread_.push_back(&step);
  }

  /// A renamed file is then given its source's mode and time, which its hard links would share.
  [[nodiscard]] bool would_touch_other_names(const Step& step, const Step& leaving) const {
    const Entry& file = *leaving.destination;
    return file.kind == Kind::file && file.names > 1 && !run_.options.hard_links &&
           (file.mode != step.mode ||
            std::is_neq(run_.rules.compare_times(step.source->stamp.mtime, file.stamp.mtime)));
  }

  bool pair_up(Step& step, const std::string& key) {
    const auto found = by_content_.find(key);
    if (found == by_content_.end()) return false;
    auto& files = found->second;
    const auto is_taken = [](const Known* file) {
      return file->leaving != nullptr && file->leaving->renamed_away;
    };
    while (files.size() > 1 && is_taken(files.front())) files.pop_front();
    const Known& file = *files.front();
    const bool renames = file.leaving != nullptr && !is_taken(&file) && !step.destination &&
                         !would_touch_other_names(step, *file.leaving);
    if (!renames &&
        (!may_be_copied(step) || file.path == destination_path(step) || !file.record->digest))
      return false;
    if (renames) file.leaving->renamed_away = true;
    step.duplicate = std::make_shared<Duplicate>(
        Duplicate{file.path, *file.record, renames ? file.leaving : nullptr});
    return true;
  }

  Status read_candidates() {
    if (unread_.empty()) return {};
    const bool by_checksum =
        !run_.rules.source.local && ends_.source.can_checksum(ends_.cancel) &&
        (run_.rules.destination.local || ends_.destination.can_checksum(ends_.cancel));
    // Reading it here spares nothing then, but it tells a move from a deletion.
    if (!run_.rules.source.local && !by_checksum && !run_.rules.deletes()) return {};
    std::vector<FingerprintRequest> requests;
    Settling settling;
    std::uint64_t bytes = 0;
    for (const Step* step : unread_) {
      requests.push_back({source_path(*step), *step->source,
                          run_.options.filter.reads_through_links(),
                          by_checksum ? std::optional(Algorithm::sha256) : std::nullopt});
      settling.note(*step->source);
      bytes += step->source->stamp.size;
    }
    ends_.observer.on_phase(Phase::comparing, requests.size(), bytes);
    STAGE_TRY(settling.wait(run_.plan.listed, ends_.cancel));
    if (by_checksum) STAGE_TRY(checksum_known());
    STAGE_ASSIGN(const auto prints, take_fingerprints(ends_.source, requests, ends_.observer,
                                                      ends_.throttle, ends_.cancel));
    for (std::size_t i = 0; i < prints.size(); ++i) {
      if (prints[i])
        pair_up(*unread_[i],
                by_checksum ? prints[i]->sum : content_key(Kind::file, *prints[i]->digest));
    }
    return {};
  }

  Status checksum_known() {
    std::vector<const Known*> files;
    std::vector<FingerprintRequest> requests;
    for (const Step* step : unread_) {
      for (const Known* file :
           std::exchange(by_looks_[looks_of(Kind::file, step->source->stamp)], {})) {
        files.push_back(file);
        requests.push_back(
            {file->path, {.stamp = file->record->destination.stamp}, false, Algorithm::sha256});
      }
    }
    STAGE_ASSIGN(const auto prints, take_fingerprints(ends_.destination, requests, ends_.observer,
                                                      ends_.throttle, ends_.cancel));
    for (std::size_t i = 0; i < prints.size(); ++i) {
      if (prints[i]) file_under(prints[i]->sum, *files[i]);
    }
    return {};
  }

  /// Copies are made side by side, so a file that is copied from must be replaced only afterwards.
  void spare_what_is_replaced() {
    std::set<std::string> copied_from;
    for (const Step& step : run_.plan.steps) {
      if (step.duplicate) copied_from.insert(step.duplicate->path);
    }
    for (Step& step : run_.plan.steps) {
      if (step.duplicate && step.destination && copied_from.contains(destination_path(step)))
        step.duplicate.reset();
    }
  }

  Run& run_;
  const Endpoints& ends_;
  std::deque<Record> records_;
  std::deque<Known> known_;
  std::unordered_map<std::string, std::vector<const Known*>> by_looks_;
  std::unordered_map<std::string, std::list<const Known*>> by_content_;
  std::vector<Step*> unread_;
};

}  // namespace

Status find_duplicates(Run& run) {
  // With --checksum, as in a verification, no stamp is taken on trust.
  if (run.rules.only_missing || !run.rules.finds_duplicates || run.rules.checksum) return {};
  return DuplicateFinder(run).match();
}

}  // namespace stage
