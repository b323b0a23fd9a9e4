#include <algorithm>

#include "base/paths.hpp"
#include "sync/execution.hpp"
#include "sync/overlap.hpp"
#include "sync/whole_files.hpp"

namespace stage {
namespace {

/// A file compared with itself is equal too, and removing it would remove the only copy.
Status refuse_moving_onto_itself(Run& run) {
  for (const Pair& pair : run.pairs) {
    const Mapping& mapping = *pair.mappings[0];
    const std::string from(pair.is_tree() ? mapping.source.path : parent_of(mapping.source.path));
    const std::string to(pair.is_tree() ? mapping.destination.path
                                        : parent_of(mapping.destination.path));
    if (!pair.is_tree() && name_of(mapping.source.path) != name_of(mapping.destination.path))
      continue;
    const auto folder = apply_one(run.link.destination, {Change::Op::inspect, to}, run.link.cancel);
    if (folder.is(ErrorKind::not_found)) continue;
    STAGE_TRY(folder);
    STAGE_ASSIGN(const bool same, same_folder(run.link.source, from, run.link.destination, to,
                                              folder->entry, run.link.cancel));
    if (same)
      return Error{ErrorKind::usage,
                   "the source and the destination are one folder, so nothing was removed"};
  }
  return {};
}

bool is_verified(const Step& step) {
  return step.source && (step.verdict == Verdict::in_step || step.verdict == Verdict::fix_metadata);
}

}  // namespace

Status remove_verified_sources(Run& run) {
  STAGE_TRY(refuse_moving_onto_itself(run));
  run.link.observer.on_phase(Phase::finishing, 0, 0);
  for (Step& step : run.plan.steps) {
    if (!step.writes() || step.source_is(Kind::folder)) continue;
    run.drop(step, Problem::What::differs,
             {ErrorKind::changed, "its copy is not the same, so it stays in the source"});
  }
  const auto files = run.plan.select(
      [](const Step& step) { return is_verified(step) && !step.source_is(Kind::folder); });
  const auto remove_file = [](const Step& step) {
    return Change{Change::Op::remove, source_path(step), step.source};
  };
  const auto removed = [&](Step& step, const Result<Outcome>& outcome) {
    if (!outcome) {
      return run.drop(
          step, Problem::What::failed,
          outcome.is(ErrorKind::changed)
              ? Error{ErrorKind::changed, "it changed after it was verified, so it stays", "rerun"}
              : outcome.error().within("it was copied, but cannot be removed from the source"));
    }
    run.link.observer.on_effect({Effect::What::move, shown_path(step), step.source->stamp.size});
  };
  // With their records, a later --delete would take the only copies.
  for (const Step* step : files) step->pair->ledger->forget(step->path);
  for (Pair& pair : run.pairs) pair.ledger->flush();
  STAGE_TRY(apply_to(run.link.source, files, remove_file, removed, run.link.cancel));

  // Only an empty folder can be removed, so one that still holds something simply stays.
  auto levels = by_depth(run.plan.select([](const Step& step) {
    return is_verified(step) && step.source_is(Kind::folder) && step.parent != nullptr;
  }));
  const auto remove_folder = [](const Step& step) {
    return Change{Change::Op::remove_folder, source_path(step)};
  };
  const auto emptied = [](Step& step, const Result<Outcome>& outcome) {
    if (outcome) step.pair->ledger->forget(step.path);
  };
  for (auto level = levels.rbegin(); level != levels.rend(); ++level) {
    STAGE_TRY(apply_to(run.link.source, *level, remove_folder, emptied, run.link.cancel));
  }
  return {};
}

}  // namespace stage
