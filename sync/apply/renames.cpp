#include "sync/apply/renames.hpp"

#include "sync/apply/steps.hpp"
#include "sync/safety/checks.hpp"

namespace stage {
namespace {

void take_over(Run& run, Step& step, const Outcome& renamed) {
  Step& origin = *step.duplicate->leaving;
  run.ends.observer.on_effect(effect_of(step));
  run.ends.observer.on_spared(step.source_is(Kind::file) ? step.source->stamp.size : 0);
  // SFTP does not say what a rename has left, and changes nothing of a stamp by one.
  step.destination = renamed.entry.stamp == Stamp() ? *origin.destination : renamed.entry;
  step.remembered.reset();
  step.comparison = {step.duplicate->record.digest, std::nullopt, true};
  origin.pair->ledger->forget(origin.path);
  origin.progress = Step::Progress::done;
  const bool as_wanted =
      step.source_is(Kind::link) ||
      (!mode_needs_fixing(step.facts(), run.rules) && !time_needs_fixing(step.facts(), run.rules));
  step.progress = as_wanted ? Step::Progress::done : Step::Progress::renamed;
  Record record = agreement(step.facts());
  record.blocks = step.duplicate->record.blocks;
  if (as_wanted) step.pair->ledger->agree(step.path, std::move(record));
}

}  // namespace

// One that cannot be renamed is sent, and its old name deleted, like any other.
Status rename_moved(Run& run) {
  const auto moved = run.plan.select(
      [&](Step& step) { return step.comes_by_rename() && !lost_its_folder(run, step); });
  // The old name goes, so it takes the same check as a deletion.
  std::vector<Step*> old_names;
  old_names.reserve(moved.size());
  for (const Step* step : moved) old_names.push_back(step->duplicate->leaving);
  std::set<const Step*> gone;
  STAGE_TRY(
      Checks::removable(run, old_names, [&](const Step& old, const Result<Evidence>& evidence) {
        if (evidence) gone.insert(&old);
      }));
  std::vector<Step*> confirmed = moved;
  std::erase_if(confirmed,
                [&](const Step* step) { return !gone.contains(step->duplicate->leaving); });
  const auto change_for = [](const Step& step) {
    return Change::rename(step.duplicate->path, destination_path(step),
                          step.duplicate->leaving->destination);
  };
  const auto done = [&](Step& step, const Result<Outcome>& renamed) {
    if (renamed) take_over(run, step, *renamed);
  };
  STAGE_TRY(apply_to(run.ends.destination, confirmed, change_for, done, run.ends.cancel));
  for (Step* step : moved) step->duplicate.reset();
  return {};
}

}  // namespace stage
