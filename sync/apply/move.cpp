#include "sync/apply/move.hpp"

#include <algorithm>

#include "base/paths.hpp"
#include "sync/apply/steps.hpp"
#include "sync/copy/whole_files.hpp"
#include "sync/pipeline.hpp"
#include "sync/plan/compare.hpp"
#include "sync/plan/git_indexes.hpp"
#include "sync/plan/scanner.hpp"
#include "sync/safety/checks.hpp"
#include "sync/scan/overlap.hpp"

namespace stage {
namespace {

/// What a program wrote next would go to a file that no longer has a name.
Status leave_open_files(Run& run) {
  STAGE_ASSIGN(const auto open, run.ends.source.open_for_writing(run.ends.cancel));
  for (Step& step : run.plan.steps) {
    if (step.is_dropped() || !step.source_is(Kind::file) || !open.contains(source_path(step)))
      continue;
    run.drop(step, Problem::What::failed,
             {ErrorKind::changed, "a program has it open for writing, so it stays in the source",
              "rerun when that has ended"});
  }
  return {};
}

/// With their ordinary records, a later run would delete or replace the only copies.
Status mark_copies(const std::vector<Step*>& files, LedgerKeeper& keeper) {
  std::map<const Ledger*, std::vector<std::string>> moved;
  for (const Step* step : files) {
    step->pair->ledger->agree(step->path, Record::of_moved(*step->destination));
    moved[step->pair->ledger.get()].push_back(step->path);
  }
  const Status stored = keeper.store_moves(moved);
  if (stored) return {};
  for (const Step* step : files) step->pair->ledger->agree(step->path, agreement(step->facts()));
  Error failure = stored.error().within("nothing was removed, as the move cannot be recorded");
  if (failure.kind != ErrorKind::no_space) return failure;
  return failure.with_hint("the files were copied; free a little room there by hand, then rerun");
}

}  // namespace

Status refuse_moving_onto_itself(const Mapping& mapping, std::string_view writer,
                                 const Endpoints& ends) {
  const bool is_tree = mapping.source.entry->kind == Kind::folder;
  if (!is_tree && name_of(mapping.source.path) != name_of(mapping.destination.path)) return {};
  const std::string from(is_tree ? mapping.source.path : parent_of(mapping.source.path));
  const std::string to(is_tree ? mapping.destination.path : parent_of(mapping.destination.path));
  const auto folder = apply_one(ends.destination, Change::inspect(to), ends.cancel);
  if (folder.is(ErrorKind::not_found)) return {};
  STAGE_TRY(folder);
  STAGE_ASSIGN(const bool same, same_folder(ends.source, from, ends.destination, to, folder->entry,
                                            writer, ends.cancel));
  if (!same) return {};
  return usage_error("the source and the destination are one folder, so nothing was removed");
}

Status remove_verified_sources(const Endpoints& ends, const Filter& filter, std::deque<Pair>& pairs,
                               LedgerKeeper& keeper) {
  const SyncOptions verifying{.mode = SyncOptions::Mode::verify,
                              .rules = {.keep_every_step = true},
                              .filter = filter,
                              .move = true};
  Run run = start_run(ends, verifying, pairs);
  STAGE_TRY(scan(run));
  STAGE_TRY(compare_git_indexes(run));
  STAGE_TRY(compare_doubtful(run));
  run.ends.observer.on_phase(Phase::finishing, 0, 0);
  STAGE_TRY(leave_open_files(run));
  for (Step& step : run.plan.steps) {
    if (!step.writes() || step.source_is(Kind::folder)) continue;
    run.drop(step, Problem::What::differs,
             {ErrorKind::changed, step.destination
                                      ? "its copy is not the same, so it stays in the source"
                                      : "it has no copy, so it stays in the source"});
  }
  const auto files = run.plan.select(
      [](const Step& step) { return step.is(Verdict::in_step) && !step.source_is(Kind::folder); });
  STAGE_TRY(mark_copies(files, keeper));
  std::map<const Step*, Evidence> originals;
  for (Step* step : files) {
    if (auto evidence = Checks::moved(*step, run.rules))
      originals.emplace(step, std::move(*evidence));
  }
  if (originals.size() < files.size())
    return Error{ErrorKind::failed, "nothing was removed, as the move was not recorded"};
  const auto remove_file = [&](const Step& step) { return Change::remove(originals.at(&step)); };
  const auto removed = [&](Step& step, const Result<Outcome>& outcome) {
    if (!outcome) {
      step.pair->ledger->agree(step.path, agreement(step.facts()));
      return run.drop(
          step, Problem::What::failed,
          outcome.is(ErrorKind::changed)
              ? Error{ErrorKind::changed, "it changed after it was verified, so it stays", "rerun"}
              : outcome.error().within("it was copied, but cannot be removed from the source"));
    }
    run.ends.observer.on_only_copy(*step.destination);
    run.ends.observer.on_effect({Effect::What::move, shown_path(step), step.source->stamp.size});
  };
  STAGE_TRY(apply_to(run.ends.source, files, remove_file, removed, run.ends.cancel));

  // Only an empty folder can be removed, so one that still holds something simply stays.
  auto levels = by_depth(run.plan.select([](const Step& step) {
    return step.is(Verdict::in_step) && step.source_is(Kind::folder) && step.parent != nullptr;
  }));
  const auto remove_folder = [](const Step& step) {
    return Change::remove_folder(source_path(step));
  };
  for (auto level = levels.rbegin(); level != levels.rend(); ++level) {
    STAGE_TRY(apply_to(
        run.ends.source, *level, remove_folder, [](Step&, const Result<Outcome>&) {},
        run.ends.cancel));
  }
  return {};
}

}  // namespace stage
