#include "sync/upkeep/second_copy.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/paths.hpp"
#include "base/temporary_names.hpp"
#include "base/text.hpp"
#include "sync/copy/whole_files.hpp"
#include "sync/keys/label.hpp"
#include "sync/keys/ways_in.hpp"
#include "sync/plain_copy.hpp"
#include "sync/plan/run.hpp"
#include "sync/reconnect.hpp"
#include "sync/relayed_observer.hpp"
#include "sync/safety/checks.hpp"
#include "sync/scan/walk.hpp"
#include "sync/store/commit.hpp"
#include "sync/store/displace.hpp"
#include "sync/store/garbage.hpp"
#include "sync/store/locate.hpp"
#include "sync/store/plain_files.hpp"
#include "sync/store/strays.hpp"

namespace stage::backup {
namespace {

constexpr int kMostRounds = 3;

class FailureWatch final : public RelayedObserver {
public:
  using RelayedObserver::RelayedObserver;
  void on_problem(const Problem& problem) override {
    // Where the original is what is damaged, the copy lacks nothing.
    if (problem.is_failure() && problem.what != Problem::What::damaged) has_failed = true;
    Problem told = problem;
    if (told.cause.reason == Reason::conflict)
      told.cause = {told.cause.kind, told.cause.message,
                    "move the copy's file away, and push again"};
    RelayedObserver::on_problem(told);
  }
  /// What only the copy has is mostly its own earlier versions.
  void on_left_alone(std::uint64_t unchanged, std::uint64_t /*extra*/) override {
    RelayedObserver::on_left_alone(unchanged, 0);
  }

  std::atomic<bool> has_failed = false;
};

Result<Resolved> resolved(Transport& place, const std::string& path, const Cancel& cancel) {
  STAGE_ASSIGN(auto found, place.resolve({path}, cancel));
  return std::move(found[0]);
}

class CopyRound {
public:
  CopyRound(const SyncRequest& request, const SecondCopy& folders, Vault& original, Vault& copy,
            FolderLock& lock, Observer& observer, const Cancel& cancel)
      : request_(request),
        folders_(folders),
        lock_(lock),
        observer_(observer),
        cancel_(cancel),
        original_{original},
        copy_{copy} {}

  /// False if the original has been written to meanwhile, so that the copy may lack some of it.
  Result<bool> run() {
    STAGE_TRY(open_both());
    if (request_.options.mode != SyncOptions::Mode::apply) {
      STAGE_TRY(copy_files());
      return true;
    }
    const StoreWriter writer(copy_, lock_, observer_);
    STAGE_TRY(writer.make_own_folders(cancel_));
    const Lineage earlier = copy_.catalog.annals().lineage;
    const std::uint32_t head = earlier.empty() ? 0 : earlier.rbegin()->first;
    const std::string mark =
        copy_.at(fmt::format("{}{}", kCopying, copy_.inventory.copying_after.value_or(head)));
    const bool is_behind =
        head == 0 || copy_.inventory.copying_after || head < lineage_.rbegin()->first;
    if (is_behind && !copy_.inventory.copying_after)
      STAGE_TRY(
          write_whole(copy_.place, writer.style().target(mark), "stage-copying\t1\n", cancel_));
    if (is_behind) STAGE_TRY(make_way(writer, head));
    if (!observer_.has_failed) STAGE_TRY(copy_files());
    if (observer_.has_failed) {
      if (is_behind)
        observer_.on_note(printable(folders_.to) +
                          " counts as it was before, until all of the backup has arrived");
      return true;
    }
    STAGE_ASSIGN(const bool moved_on, original_.has_moved_on(cancel_));
    if (moved_on) return false;
    STAGE_TRY(finish(writer, mark));
    return true;
  }

private:
  Status open_both() {
    STAGE_ASSIGN(original_.root, resolved(request_.source, folders_.from, cancel_));
    STAGE_ASSIGN(copy_.root, resolved(request_.destination, folders_.to, cancel_));
    STAGE_TRY(original_.load(Depth::all_snapshots, cancel_));
    STAGE_TRY(refuse_unfinished_copy(original_));
    report_lost_manifests(original_, observer_);
    if (!original_.losses.empty() || !original_.root.entry)
      return Error{ErrorKind::damaged,
                   printable(folders_.from) + " is not whole, so it was not copied",
                   "run a backup to it first"};
    lineage_ = original_.catalog.annals().lineage;
    STAGE_TRY(refuse_a_folder_of_other_files());
    STAGE_TRY(unlock_the_copy());
    if (request_.options.mode == SyncOptions::Mode::apply) {
      STAGE_TRY(lock_.make_folders(copy_.root, mode_of_root()));
      STAGE_TRY(lock_.acquire(copy_.root));
    }
    STAGE_TRY(copy_.load(Depth::newest_snapshot, cancel_));
    return is_an_earlier_copy() ? Status{} : no_earlier_copy();
  }

  Status unlock_the_copy() const {
    const auto keys = original_.place.keys();
    if (!keys) {
      STAGE_TRY(copy_.place.unlock(cancel_));
      return copy_.place.is_encrypted() ? no_earlier_copy() : Status{};
    }
    STAGE_ASSIGN(const auto label, Label::read(request_.destination, copy_.root.path, cancel_));
    if (label && !label->fits(keys->job)) return no_earlier_copy();
    copy_.place.adopt(*keys);
    return {};
  }

  [[nodiscard]] Error no_earlier_copy() const {
    return Error{ErrorKind::guard,
                 fmt::format("{} is a backup, but not an earlier copy of {}",
                             printable(folders_.to), printable(folders_.from)),
                 "it is another one, or was written to or pruned by itself; push to a new folder"};
  }

  Status refuse_a_folder_of_other_files() const {
    if (!folders_.unless_its_copy || !copy_.root.entry || folders_.was_pushed_before ||
        request_.options.rules.overwrite)
      return {};
    STAGE_ASSIGN(const auto listing, list_folder(copy_.place, folders_.to, cancel_));
    return listing && (listing->empty() || find_entry(*listing, kOwnFolder) != nullptr)
               ? Status{}
               : *folders_.unless_its_copy;
  }

  [[nodiscard]] bool is_an_earlier_copy() const {
    const Lineage its = copy_.catalog.annals().lineage;
    if (its.empty()) return copy_.losses.empty() && (!copy_.exists() || folders_.was_pushed_before);
    const auto& [serial, id] = *its.rbegin();
    const auto same = lineage_.lower_bound(serial);
    if (same == lineage_.end()) return false;
    // Version 1 keeps no trace of a snapshot that was pruned.
    return same->first == serial ? same->second == id
                                 : copy_.is_version_1 && folders_.was_pushed_before;
  }

  /// Moves the files that the original no longer has under their own names to versions, where the
  /// earlier manifest finds them too. A stopped push may also have left manifests that must not
  /// count.
  Status make_way(const StoreWriter& writer, std::uint32_t head) {
    Spool<std::string> outdated;
    for (const auto& [serial, files] : copy_.inventory.manifests) {
      for (const auto& [path, entry] : files) {
        if (serial > head && !original_.inventory.manifests.contains(serial)) outdated.add(path);
      }
    }
    STAGE_TRY(writer.remove(outdated, cancel_));
    Throttle unlimited(0);
    const Endpoints ends{original_.place, copy_.place, observer_, unlimited, cancel_};
    Cursor<History> later = original_.catalog.histories();
    const auto has_changed = [&later](const History& history) {
      const auto content = expected_under_its_name(history);
      return content && content != expected_under_its_name(take_history(later, history[0].path));
    };
    Spool<Displacement> files;
    const auto add = [&](const PathInBackup& path) {
      if (path.copy_digest == expected_under_its_name(path.history) &&
          is_stored(copy_, path.history.back(), path.copy_digest))
        files.add({path.history[0].path, *path.copy, path.copy_digest});
    };
    STAGE_ASSIGN(const Tree plain, copy_.scan_plain(observer_, cancel_));
    STAGE_TRY(for_each_path(copy_, plain, has_changed, add, ends));
    return displace(writer, files, cancel_);
  }

  /// Way has been made for every file that a snapshot replaced. Any other that has changed in the
  /// original is being written by a run that has no manifest yet, or is damaged.
  void hold_back_replacements(Run& run) const {
    for (Step& step : run.plan.steps) {
      const bool is_redone = step.path.starts_with(kUnfinished) ||
                             contains(step.path, kIndexSuffix) || way_at(step.path);
      if (!step.is(Verdict::replace) || step.comparison.same == true ||
          (is_hidden(step.path) && is_redone))
        continue;
      if (may_hold_strays(original_) && !is_hidden(step.path)) {
        run.drop(step, Problem::What::skipped, {ErrorKind::changed, "it is in no snapshot yet"});
      } else {
        run.drop(step, Problem::What::damaged,
                 {ErrorKind::damaged,
                  "it has changed in the original without a snapshot, so its copy was kept",
                  "stage check --read-data shows which is sound; --overwrite replaces the copy"});
      }
    }
  }

  /// As a backup does, unless the folder also holds other people's files.
  Status close_like_the_original() const {
    const auto mode = narrowed(copy_.root.entry->mode, mode_of_root());
    if (!mode || !copy_.place.capabilities().modes_protect) return {};
    STAGE_ASSIGN(const auto ours, list_folder(original_.place, folders_.from, cancel_));
    STAGE_ASSIGN(const auto theirs, list_folder(copy_.place, folders_.to, cancel_));
    const auto is_ours = [&ours](const Entry& entry) {
      return find_entry(*ours, entry.name) != nullptr;
    };
    if (!ours || !theirs || !std::ranges::all_of(*theirs, is_ours)) return {};
    return tidy_up(copy_.place, {Change::set_metadata(folders_.to, *copy_.root.entry, mode)},
                   cancel_);
  }

  [[nodiscard]] std::uint16_t mode_of_root() const {
    return (request_.options.rules.modes.mode_for(*original_.root.entry,
                                                  is_in_a_project(copy_.root)) &
            0777) |
           0700;
  }

  Status copy_files() {
    const SyncOptions& given = request_.options;
    SyncOptions options{.mode = given.mode,
                        .rules = {.checksum = given.rules.checksum, .modes = given.rules.modes},
                        .filter = {.read_ignore_files = false},
                        .bytes_per_second = given.bytes_per_second,
                        .durable = true,
                        .backups_are_files = true,
                        .admit = given.admit};
    // A dry run has not made way.
    options.rules.overwrite = given.rules.overwrite || given.mode != SyncOptions::Mode::apply;
    options.filter.flags.exclude('/' + std::string(kLock));
    if (!options.rules.overwrite) {
      options.amend = [this](Run& run) {
        hold_back_replacements(run);
        return Status{};
      };
    }
    return copy_plainly({request_.source,
                         request_.destination,
                         {{original_.root, copy_.root, folders_.label}},
                         options,
                         request_.state},
                        observer_, cancel_);
  }

  Status finish(const StoreWriter& writer, const std::string& mark) {
    STAGE_TRY(lock_.confirm(cancel_));
    STAGE_TRY(close_like_the_original());
    std::vector<std::string> ended;
    for (const auto& [number, path] : copy_.inventory.unfinished) {
      if (!original_.inventory.unfinished.contains(number)) ended.push_back(copy_.at(path));
    }
    for (const Visit& visit : copy_.inventory.visits) {
      const bool is_its_own = visit.is_a_check() && visit.counts_for(copy_);
      if (!is_its_own && !original_.inventory.visits.contains(visit))
        ended.push_back(copy_.at(visit.path()));
    }
    // The engine has seen to its own.
    for (const std::string& path : copy_.inventory.litter) {
      const auto whose = writer_of_temporary(name_of(path));
      if (whose == writer.style().writer || whose == lock_writer()) ended.push_back(copy_.at(path));
    }
    STAGE_TRY(remove_own_files(copy_.place, ended, cancel_));
    if (const auto file = Checks::own_file(mark)) {
      const auto removed = apply_one(copy_.place, Change::remove(*file), cancel_);
      if (!removed.is(ErrorKind::not_found)) STAGE_TRY(removed);
    }
    if (copy_.place.is_encrypted()) (void)copy_.place.set_pin(lineage_);
    if (!request_.options.rules.deletes()) return {};
    STAGE_TRY(copy_.load(Depth::newest_snapshot, cancel_));
    if (may_hold_strays(copy_)) return {};
    STAGE_TRY(remove_superseded(writer, cancel_));
    const Spool<std::string> garbage = garbage_in(copy_).paths;
    STAGE_TRY(writer.remove(garbage, cancel_));
    for (const std::string& path : garbage.read())
      observer_.on_effect({Effect::What::remove, join_path(folders_.label, path)});
    return {};
  }

  const SyncRequest& request_;
  const SecondCopy& folders_;
  FolderLock& lock_;
  FailureWatch observer_;
  const Cancel& cancel_;
  Store original_;
  Store copy_;
  Lineage lineage_;
};

/// By a dry run, as the real one writes its lock and its mark before it has a plan.
Status ask_for_admission(const SyncRequest& request, const SecondCopy& folders,
                         const Cancel& cancel) {
  Status verdict;
  SyncOptions planning = request.options;
  planning.mode = SyncOptions::Mode::preview;
  planning.admit = [&](const Demand& demand) { return verdict = request.options.admit(demand); };
  Observer silent;
  STAGE_TRY(make_second_copy(
      {request.source, request.destination, request.mappings, planning, request.state}, folders,
      silent, cancel));
  return verdict;
}

}  // namespace

Status make_second_copy(const SyncRequest& request, const SecondCopy& folders, Observer& observer,
                        const Cancel& cancel) {
  if (request.options.admits_first && request.options.mode == SyncOptions::Mode::apply)
    STAGE_TRY(ask_for_admission(request, folders, cancel));
  Cancel stop(&cancel);
  Vault original(request.source, folders.from, printable(folders.from), request.state.keyring);
  Vault copy(request.destination, folders.to, printable(folders.to), request.state.keyring);
  FolderLock lock(copy, kLock, observer, stop);
  return lock.explain(
      with_reconnects({&request.source, &request.destination}, observer, stop, [&]() -> Status {
        for (int round = 0; round < kMostRounds; ++round) {
          STAGE_ASSIGN(const bool is_done,
                       CopyRound(request, folders, original, copy, lock, observer, stop).run());
          if (is_done) return {};
        }
        return Error{
            ErrorKind::changed,
            printable(folders.from) + " kept changing, so its copy counts as it was before",
            "push again when the backup to it has ended"};
      }));
}

}  // namespace stage::backup
