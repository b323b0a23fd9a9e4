#include "sync/plain_copy.hpp"

#include <future>
#include <map>

#include "base/paths.hpp"
#include "sync/apply/execute.hpp"
#include "sync/apply/move.hpp"
#include "sync/pipeline.hpp"
#include "sync/plan/git_indexes.hpp"
#include "sync/reconnect.hpp"
#include "sync/safety/backups.hpp"
#include "sync/scan/walk.hpp"
#include "sync/upkeep/second_copy.hpp"

namespace stage {
namespace {

/// Files that keep their names share the ledger of the two folders that hold them.
std::deque<Pair> pair_up(const SyncRequest& request, const std::vector<Mapping>& mappings) {
  std::deque<Pair> pairs;
  std::map<std::pair<std::string, std::string>, Pair*> file_groups;
  for (const Mapping& mapping : mappings) {
    std::pair roots(mapping.source.path, mapping.destination.path);
    const bool grouped =
        mapping.source.entry->kind != Kind::folder && name_of(roots.first) == name_of(roots.second);
    if (grouped)
      roots = {std::string(parent_of(roots.first)), std::string(parent_of(roots.second))};
    Pair* pair = grouped ? file_groups[roots] : nullptr;
    if (pair == nullptr) {
      pair = &pairs.emplace_back(Pair{roots.first, roots.second});
      pair->ledger = std::make_unique<Ledger>(request.state.folder,
                                              request.source.identity() + ':' + roots.first,
                                              request.destination.identity() + ':' + roots.second,
                                              request.options.filter.partition.label());
    }
    if (grouped) file_groups[roots] = pair;
    pair->mappings.push_back(&mapping);
  }
  return pairs;
}

/// One command's run, across every link that it takes.
class Synchronizer final : private Layout {
public:
  Synchronizer(const SyncRequest& request, Observer& observer, const Cancel& cancel)
      : request_(request),
        options_(request.options),
        observer_(observer),
        stop_(&cancel),
        mappings_(request.mappings),
        pairs_(pair_up(request, mappings_)),
        throttle_(options_.bytes_per_second) {}

  Status run() {
    return with_ledgers([this](LedgerKeeper& keeper) { return attempt(keeper); });
  }
  Status move_alone() {
    return with_ledgers([this](LedgerKeeper& keeper) { return move(keeper); });
  }

  /// The whole backups that the run has set apart.
  std::vector<backup::SecondCopy> backups;

private:
  Status with_ledgers(const std::function<Status(LedgerKeeper&)>& work) {
    expect_trees();
    std::vector<Ledger*> ledgers;
    for (Pair& pair : pairs_) ledgers.push_back(pair.ledger.get());
    LedgerKeeper keeper(request_.state, std::move(ledgers), observer_, stop_);
    if (options_.mode == SyncOptions::Mode::apply) STAGE_TRY(keeper.lock());
    const bool is_alone = options_.known_destination != nullptr;
    if (options_.mode != SyncOptions::Mode::verify) STAGE_TRY(keeper.load(is_alone));
    if (is_alone) return keeper.close(work(keeper));
    return keeper.close(with_reconnects({&request_.source, &request_.destination}, observer_, stop_,
                                        [&] { return work(keeper); }));
  }

  Status add_facts(Run& run) override { return compare_git_indexes(run); }
  Demand prepare(Run& run) override { return demand_of(run.plan); }
  Status carry_out(Run& run) override { return execute(run); }

  /// Channels take three round trips to open, and a tree nearly always has use for them.
  void expect_trees() {
    if (std::none_of(pairs_.begin(), pairs_.end(), std::mem_fn(&Pair::is_tree))) return;
    for (Transport* place : {&request_.source, &request_.destination})
      place->expect_work(kFilesInATree, 0);
  }

  Status attempt(LedgerKeeper& keeper) {
    if (std::exchange(attempted_, true)) {
      expect_trees();
      STAGE_TRY(look_up_roots_again());
    }
    STAGE_TRY(refuse_changes_in_backups(request_, stop_));
    // It stops nothing, so the copy need not wait a round trip for it.
    auto naming = std::async(std::launch::async,
                             [this] { return name_packed_sources(request_, observer_, stop_); });
    const Status copied = copy(keeper);
    STAGE_TRY(first_cause(copied, naming.get()));
    return options_.move && options_.mode == SyncOptions::Mode::apply && backups.empty()
               ? move(keeper)
               : Status{};
  }

  Status copy(const LedgerKeeper& keeper) {
    Run run = start_run(ends_, options_, pairs_);
    STAGE_TRY(run_pipeline(run, keeper, *this));
    backups.clear();
    for (const Step* folder : run.plan.backups) {
      const Mapping& mapping = *folder->pair->mappings[0];
      backups.push_back({source_path(*folder), destination_path(*folder),
                         join_path(mapping.label, folder->path),
                         folder->parent == nullptr ? mapping.unless_its_copy : std::nullopt,
                         folder->pair->ledger->has_history()});
    }
    return {};
  }

  Status move(LedgerKeeper& keeper) {
    STAGE_TRY(look_up_roots_again());
    for (const Pair& pair : pairs_)
      STAGE_TRY(refuse_moving_onto_itself(*pair.mappings[0], pair.ledger->writer(), ends_));
    return remove_verified_sources(ends_, options_.filter, pairs_, keeper);
  }

  Status look_up_roots_again() {
    for (const auto& [place, side] : {std::pair{&request_.source, &Mapping::source},
                                      std::pair{&request_.destination, &Mapping::destination}}) {
      std::vector<std::string> paths;
      paths.reserve(mappings_.size());
      for (const Mapping& mapping : mappings_) paths.push_back((mapping.*side).path);
      STAGE_ASSIGN(auto resolved, place->resolve(paths, stop_));
      for (std::size_t i = 0; i < paths.size(); ++i) {
        STAGE_TRY(resolved[i]);
        // A source that has gone is found out, and reported, when it is read.
        if (side == &Mapping::destination || resolved[i]->entry)
          mappings_[i].*side = std::move(*resolved[i]);
      }
    }
    return {};
  }

  const SyncRequest& request_;
  const SyncOptions& options_;
  Observer& observer_;
  Cancel stop_;
  std::vector<Mapping> mappings_;
  std::deque<Pair> pairs_;
  Throttle throttle_;
  const Endpoints ends_{request_.source, request_.destination, observer_, throttle_, stop_};
  bool attempted_ = false;
};

}  // namespace

Status copy_plainly(const SyncRequest& request, Observer& observer, const Cancel& cancel) {
  std::vector<backup::SecondCopy> backups;
  {
    Synchronizer synchronizer(request, observer, cancel);
    STAGE_TRY(synchronizer.run());
    backups = std::move(synchronizer.backups);
  }
  for (const backup::SecondCopy& copy : backups)
    STAGE_TRY(backup::make_second_copy(request, copy, observer, cancel));
  if (backups.empty() || !request.options.move || request.options.mode != SyncOptions::Mode::apply)
    return {};
  // The move has waited for them.
  SyncOptions options = request.options;
  options.backups_are_files = true;
  const SyncRequest again{request.source, request.destination, request.mappings, options,
                          request.state};
  return Synchronizer(again, observer, cancel).move_alone();
}

}  // namespace stage
