#include "sync/apply/removals.hpp"

#include "base/text.hpp"
#include "sync/apply/steps.hpp"
#include "sync/copy/whole_files.hpp"
#include "sync/safety/checks.hpp"

namespace stage {
namespace {

/// Removes files first, then folders from the deepest up.
Status remove_all(Run& run, const Removals& removals) {
  const auto change_for = [&](Step& step) {
    return step.destination_is(Kind::folder) ? Change::remove_folder(destination_path(step))
                                             : Change::remove(removals.at(&step));
  };
  const auto done = [&](Step& step, const Result<Outcome>& removed) {
    if (removed.is(ErrorKind::guard) && step.is(Verdict::remove)) {
      return run.ends.observer.on_note(printable(shown_path(step)) +
                                       " was kept: " + removed.error().message);
    }
    if (!removed && !removed.is(ErrorKind::not_found)) {
      return run.drop(step, Problem::What::failed, removed.error().within("cannot delete it"));
    }
    if (step.is(Verdict::remove)) run.ends.observer.on_effect(effect_of(step));
    step.destination.reset();
    step.remembered.reset();
  };
  const auto remove = [&](const std::vector<Step*>& batch) {
    Status status = apply_to(run.ends.destination, batch, change_for, done, run.ends.cancel);
    for (Step* step : batch) {
      if (!step->destination) step->pair->ledger->forget(step->path);
      if (step->destination && step->parent != nullptr) step->parent->findings.occupied = true;
    }
    return status;
  };

  std::vector<Step*> files;
  std::vector<Step*> folders;
  for (Step* step : run.plan.select([&](Step& step) { return removals.contains(&step); }))
    (step->destination_is(Kind::folder) ? folders : files).push_back(step);
  STAGE_TRY(remove(files));
  auto levels = by_depth(folders);
  for (auto level = levels.rbegin(); level != levels.rend(); ++level) {
    std::erase_if(*level, [&](Step* folder) {
      if (!folder->findings.occupied) return false;
      if (folder->parent != nullptr) folder->parent->findings.occupied = true;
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

Result<Removals> confirm_removals(const Run& run, const std::vector<Step*>& steps) {
  Removals removals;
  STAGE_TRY(Checks::removable(run, steps, [&](Step& step, Result<Evidence> evidence) {
    if (evidence) {
      removals.emplace(&step, std::move(*evidence));
      return;
    }
    if (step.parent != nullptr) step.parent->findings.occupied = true;
    run.drop(step, Problem::What::failed, evidence.error());
  }));
  return removals;
}

Status make_way(Run& run) {
  for (const Step& step : run.plan.steps) {
    if (!step.resume || step.writes()) continue;
    step.pair->ledger->set_partial(step.path, std::nullopt);
    run.plan.litter.push_back(resumed_path(destination_path(step), step.resume->first));
  }
  STAGE_TRY(remove_own_files(run.ends.destination, run.plan.litter, run.ends.cancel));

  const auto in_the_way = run.plan.select(
      [](const Step& step) { return step.is(Verdict::remove) && step.findings.in_the_way; });
  STAGE_ASSIGN(Removals removals, confirm_removals(run, in_the_way));
  // A rename can put a file or link in the place of anything but a folder.
  for (Step& step : run.plan.steps) {
    if (!step.is(Verdict::replace) ||
        (!step.source_is(Kind::folder) && !step.destination_is(Kind::folder)))
      continue;
    if (auto evidence = Checks::replaceable(step, run.rules))
      removals.emplace(&step, std::move(*evidence));
  }
  return remove_all(run, removals);
}

Status remove_extras(Run& run) {
  const auto extras = run.plan.select(
      [](const Step& step) { return step.is(Verdict::remove) && !step.findings.in_the_way; });
  STAGE_ASSIGN(const Removals removals, confirm_removals(run, extras));
  return remove_all(run, removals);
}

}  // namespace stage
