#include "sync/apply/removals.hpp"

#include "base/text.hpp"
#include "sync/apply/steps.hpp"
#include "sync/copy/whole_files.hpp"

namespace stage {
namespace {

/// Removes the destinations of `steps`: files first, then folders from the deepest up.
Status remove_all(Run& run, const std::vector<Step*>& steps) {
  const auto change_for = [](const Step& step) {
    const bool is_folder = step.destination_is(Kind::folder);
    return Change{is_folder ? Change::Op::remove_folder : Change::Op::remove,
                  destination_path(step), step.destination};
  };
  const auto done = [&](Step& step, const Result<Outcome>& removed) {
    if (removed.is(ErrorKind::guard) && step.verdict == Verdict::remove) {
      return run.ends.observer.on_note(printable(shown_path(step)) +
                                       " was kept: " + removed.error().message);
    }
    if (!removed && !removed.is(ErrorKind::not_found)) {
      return run.drop(step, Problem::What::failed, removed.error().within("cannot delete it"));
    }
    if (step.verdict == Verdict::remove) run.ends.observer.on_effect(effect_of(step));
    step.destination.reset();
    step.agreed = step.intended = nullptr;
  };
  const auto remove = [&](const std::vector<Step*>& batch) {
    Status status = apply_to(run.ends.destination, batch, change_for, done, run.ends.cancel);
    for (Step* step : batch) {
      if (!step->destination) step->pair->ledger->forget(step->path);
      if (step->destination && step->parent != nullptr) step->parent->occupied = true;
    }
    return status;
  };

  std::vector<Step*> files;
  std::vector<Step*> folders;
  for (Step* step : steps) (step->destination_is(Kind::folder) ? folders : files).push_back(step);
  STAGE_TRY(remove(files));
  auto levels = by_depth(folders);
  for (auto level = levels.rbegin(); level != levels.rend(); ++level) {
    std::erase_if(*level, [&](Step* folder) {
      if (!folder->occupied) return false;
      if (folder->parent != nullptr) folder->parent->occupied = true;
      if (folder->writes()) {
        run.drop(*folder, Problem::What::failed,
                 {ErrorKind::failed, "the folder in its place could not be emptied"});
      }
      return true;
    });
    STAGE_TRY(remove(*level));
  }
  return {};
}

}  // namespace

Status make_way(Run& run) {
  for (const Step& step : run.plan.steps) {
    if (!step.resume || step.writes()) continue;
    step.pair->ledger->set_partial(step.path, std::nullopt);
    run.plan.litter.push_back(
        {Change::Op::remove, resumed_path(destination_path(step), step.resume->first)});
  }
  STAGE_TRY(tidy_up(run.ends.destination, run.plan.litter, run.ends.cancel));
  // A rename can put a file or link in the place of anything but a folder.
  return remove_all(run, run.plan.select([](const Step& step) {
    if (step.verdict == Verdict::remove) return step.in_the_way;
    return step.verdict == Verdict::replace &&
           (step.source_is(Kind::folder) || step.destination_is(Kind::folder));
  }));
}

Status remove_extras(Run& run) {
  std::vector<Step*> extras = run.plan.select(
      [](const Step& step) { return step.verdict == Verdict::remove && !step.in_the_way; });
  // A listing can leave a name out without saying so, so the source is asked about each.
  const auto change_for = [](const Step& step) {
    return Change{Change::Op::inspect, source_path(step)};
  };
  const auto done = [&](Step& step, const Result<Outcome>& found) {
    if (found.is(ErrorKind::not_found)) return;
    if (step.parent != nullptr) step.parent->occupied = true;
    run.drop(
        step, Problem::What::failed,
        found ? Error{ErrorKind::changed, "the source has it after all, so it was not deleted",
                      "rerun"}
              : found.error().within("not deleted, as the source cannot confirm that it is gone"));
  };
  STAGE_TRY(apply_to(run.ends.source, extras, change_for, done, run.ends.cancel));
  std::erase_if(extras, [](const Step* step) { return step->verdict != Verdict::remove; });
  return remove_all(run, extras);
}

}  // namespace stage
