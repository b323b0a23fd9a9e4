#include "sync/shards/push_shards.hpp"

#include <algorithm>

#include "base/paths.hpp"
#include "base/temporary_names.hpp"
#include "base/text.hpp"
#include "sync/apply/move.hpp"
#include "sync/apply/parents.hpp"
#include "sync/copy/fingerprints.hpp"
#include "sync/pipeline.hpp"
#include "sync/reconnect.hpp"
#include "sync/safety/move_marks.hpp"
#include "sync/scan/walk.hpp"
#include "sync/shards/shard_folder.hpp"
#include "sync/state/folder_lock.hpp"

namespace stage {
namespace {

/// An ordinary run of the pipeline, whose destination is the tree that the shards hold.
class ShardPusher final : private Layout {
public:
  ShardPusher(const SyncRequest& request, const Mapping& mapping, Observer& observer,
              const Cancel& cancel)
      : request_(request),
        mapping_(mapping),
        folder_(mapping.destination.path),
        observer_(observer),
        stop_(&cancel),
        throttle_(request.options.bytes_per_second),
        lock_(request.destination, kShardsLock, observer, stop_) {
    // The same ledger as that of pull --unpack from these shards to this source.
    const std::string shards = backup::Archive(request.destination, folder_).identity() + ":/";
    pairs_.push_back(
        {mapping.source.path,
         "/",
         {&members_},
         std::make_unique<Ledger>(request.state.folder,
                                  request.source.identity() + ':' + mapping.source.path, shards)});
  }

  Status push() {
    LedgerKeeper& keeper =
        keeper_.emplace(request_.state, std::vector{&ledger()}, observer_, stop_);
    if (applies()) STAGE_TRY(keeper.lock());
    STAGE_TRY(keeper.load());
    return keeper.close(lock_.explain(with_reconnects(
        {&request_.source, &request_.destination}, observer_, stop_, [&] { return attempt(); })));
  }

private:
  [[nodiscard]] bool applies() const { return request_.options.mode == SyncOptions::Mode::apply; }
  Ledger& ledger() { return *pairs_.front().ledger; }

  Status lock() {
    has_folder_ = true;
    return lock_.acquire(mapping_.destination);
  }

  Status attempt() {
    // A new folder is made only once the plan has passed its guards.
    if (applies() && has_folder_) STAGE_TRY(lock());
    STAGE_ASSIGN(set_, read_shards(request_.destination, folder_, observer_, stop_));
    for (const Problem& stranger : set_.strangers)
      observer_.on_note(printable(stranger.path) + ": " + stranger.cause.message);
    backup::Archive archive(request_.destination, folder_, set_.items());
    if (!set_.list && !set_.shards.empty()) recall_lost_members();
    members_ = {mapping_.source, archive.root(), mapping_.label, mapping_.unless_its_copy};
    Run run = start_run({request_.source, archive, observer_, throttle_, stop_}, request_.options,
                        pairs_);
    run.rules.keep_every_step = true;
    // A new time alone is not worth rewriting a gigabyte.
    run.rules.mends_times = run.rules.finds_duplicates = run.rules.replaces_singly = false;
    STAGE_TRY(run_pipeline(run, *keeper_, *this));
    return request_.options.move && applies() ? remove_packed_sources() : Status{};
  }

  Status remove_packed_sources() {
    STAGE_ASSIGN(set_, read_shards(request_.destination, folder_, observer_, stop_));
    // An unfinished set cannot be unpacked with exit 0, and would be the only copy.
    if (!set_.is_whole())
      return Error{ErrorKind::failed, "the shards are not complete",
                   "mend what is named, and rerun"};
    STAGE_TRY(refuse_moving_onto_itself(
        mapping_, ledger().writer(),
        {request_.source, request_.destination, observer_, throttle_, stop_}));
    backup::Archive archive(request_.destination, folder_, set_.items());
    members_.destination = archive.root();
    return remove_verified_sources({request_.source, archive, observer_, throttle_, stop_},
                                   request_.options.filter, pairs_, *keeper_);
  }

  /// Without the list, only the ledger can tell what a missing shard held.
  void recall_lost_members() {
    ledger().for_each_file([this](std::string_view folder, std::string_view name, const Record&) {
      set_.lost.emplace(join_path(folder, name), ShardId{});
    });
    for (const auto& [number, shard] : set_.shards) {
      for (const backup::Member& member : shard.pack.members) set_.lost.erase(member.path);
    }
  }

  /// A tar that --move put here may hold the only copy of its members.
  void heed_moved_tars(Run& run) const {
    const auto is_unknown = [](const Step& step) {
      return step.destination_is(Kind::file) && step.agreed() == nullptr;
    };
    const std::vector<Step*> unknown = run.plan.select(is_unknown);
    if (unknown.empty()) return;
    const auto moved =
        names_moved_into(request_.destination.identity() + ':' + folder_, keeper_->index());
    const auto was_moved = [&moved](const auto& shard) {
      return moved.contains(shard.second.tar.name);
    };
    if (std::ranges::none_of(set_.shards, was_moved)) return;
    for (Step* step : unknown) step->findings.may_be_only_copy = true;
  }

  Status add_facts(Run& run) override {
    const auto is_foreign = [](const Entry& entry) {
      return !entry.name.starts_with("shard") && !writer_of_temporary(entry.name);
    };
    pairs_.front().census.has_files |= !set_.list && std::ranges::any_of(set_.listing, is_foreign);
    heed_moved_tars(run);
    add_index_facts(run, set_);
    return run.rules.deletes() ? give_up_lost_members(run) : Status{};
  }

  /// Those that the source confirms it no longer has.
  Status give_up_lost_members(Run& run) {
    std::vector<std::string> paths;
    std::vector<Change> looks;
    for (const auto& [path, shard] : set_.lost) {
      paths.push_back(path);
      looks.push_back(Change::inspect(join_path(mapping_.source.path, path)));
    }
    const auto looked = [&](std::size_t index, const Result<Outcome>& found) {
      if (found.is(ErrorKind::not_found)) given_up_.push_back(paths[index]);
    };
    given_up_.clear();
    STAGE_TRY(request_.source.apply(looks, looked, stop_));
    for (const std::string& path : given_up_) run.plan.files_given_up += set_.lost.erase(path);
    return {};
  }

  Demand prepare(Run& run) override {
    shards_ = plan_shards(run, set_, lies_in_project(mapping_.destination));
    if (!applies()) {
      for (const Step& step : run.plan.steps) {
        if (step.writes()) set_.lost.erase(step.path);
      }
      report_lost_members();
    }
    Demand demand = demand_of(shards_);
    demand.files += set_.list ? 0 : 1;
    return demand;
  }

  Status carry_out(Run& run) override {
    if (!has_folder_) STAGE_TRY(lock_new_folder());
    for (const Step& step : run.plan.steps) {
      if (step.is(Verdict::in_step) && step.parent != nullptr)
        ledger().agree(step.path, agreement(step.facts()));
    }
    const ShardTarget target{{request_.source, request_.destination, observer_, throttle_, stop_},
                             folder_,
                             {ledger().writer(), mode_of_shards(), backup::kListedIndexVersion},
                             [this] { return lock_.confirm(stop_); }};
    ShardFolder folder(target, set_);
    ledger().begin_changes();
    STAGE_TRY(folder.tidy(ledger().writers()));
    if (!shards_.empty()) STAGE_TRY(folder.mark_unfinished());
    STAGE_TRY(write_shards(run, target, folder));

    observer_.on_phase(Phase::finishing, 0, 0);
    report_lost_members();
    const auto failed = [](const Step& step) { return step.progress == Step::Progress::failed; };
    STAGE_TRY(folder.close(set_.lost, std::ranges::none_of(run.plan.steps, failed)));
    // Not a folder's record, which would take along those of the members that stay in it.
    for (const Step& step : run.plan.steps) {
      if (step.is(Verdict::remove) && !step.destination_is(Kind::folder))
        ledger().forget(step.path);
    }
    return {};
  }

  void report_lost_members() {
    for (const std::string& path : given_up_)
      observer_.on_effect({Effect::What::remove, join_path(mapping_.label, path)});
    for (const auto& [path, shard] : set_.lost) {
      observer_.on_problem(
          {Problem::What::failed, join_path(mapping_.label, path),
           lost_with(shard).with_hint("put it back in the source, or give it up with --delete")});
    }
  }

  /// The plan took the folder to be empty, and it was not locked then.
  Status lock_new_folder() {
    STAGE_TRY(lock());
    STAGE_ASSIGN(const auto listing, list_folder(request_.destination, folder_, stop_));
    STAGE_TRY(listing);
    const auto is_lock = [](const Entry& entry) {
      return entry.name == kShardsLock || writer_of_temporary(entry.name);
    };
    if (std::ranges::all_of(*listing, is_lock)) return {};
    return Error{ErrorKind::guard, "another run has written to " + printable(folder_), "rerun"};
  }

  /// No more open than the source's folder, but a project's group may write.
  [[nodiscard]] std::uint16_t mode_of_shards() const {
    return (mapping_.source.entry->mode & 0044) |
           (lies_in_project(mapping_.destination) ? 0660 : 0600);
  }

  Status announce_and_settle(const Run& run) {
    Demand work;
    Settling settling;
    for (const ShardPlan& shard : shards_) {
      for (const Slot& slot : shard.slots) {
        if (!slot.comes_from_source() || slot.step->source_is(Kind::folder)) continue;
        work.files += slot.step->writes() ? 1 : 0;
        work.bytes += slot.step->source_is(Kind::file) ? slot.step->source->stamp.size : 0;
        settling.note(*slot.step->source);
      }
    }
    request_.source.expect_work(work.files, work.bytes);
    request_.destination.expect_work(work.files, work.bytes);
    observer_.on_phase(Phase::copying, work.files, work.bytes);
    return settling.wait(run.plan.listed, stop_);
  }

  Status write_shards(Run& run, const ShardTarget& target, ShardFolder& folder) {
    const auto leaving = run.plan.select([](const Step& step) { return step.is(Verdict::remove); });
    STAGE_ASSIGN(const Removals removals, confirm_removals(run, leaving));
    STAGE_TRY(announce_and_settle(run));
    for (const ShardPlan& shard : shards_) {
      STAGE_ASSIGN(auto written, write_shard(run, target, shard, removals));
      if (!written) continue;
      for (const auto& [path, digest] : written->members) set_.lost.erase(path);
      STAGE_TRY(folder.take(shard, std::move(*written)));
    }
    return {};
  }

  const SyncRequest& request_;
  const Mapping& mapping_;
  const std::string& folder_;
  Observer& observer_;
  Cancel stop_;
  Throttle throttle_;
  FolderLock lock_;
  bool has_folder_ = mapping_.destination.entry.has_value();
  Mapping members_;  ///< From the source to the root of what the shards hold.
  std::deque<Pair> pairs_;
  std::optional<LedgerKeeper> keeper_;
  ShardSet set_;
  std::vector<std::string> given_up_;
  std::vector<ShardPlan> shards_;
};

}  // namespace

Status push_shards(const SyncRequest& request, const Mapping& mapping, Observer& observer,
                   const Cancel& cancel) {
  return ShardPusher(request, mapping, observer, cancel).push();
}

}  // namespace stage
