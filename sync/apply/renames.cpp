#include "sync/apply/renames.hpp"

#include "sync/apply/steps.hpp"

namespace stage {
namespace {

void take_over(Run& run, Step& step, const Outcome& renamed) {
  Step& origin = *step.duplicate->leaving;
  run.ends.observer.on_effect(effect_of(step));
  run.ends.observer.on_spared(step.source_is(Kind::file) ? step.source->stamp.size : 0);
  // SFTP does not say what a rename has left, and changes nothing of a stamp by one.
  step.destination = renamed.entry.stamp == Stamp() ? *origin.destination : renamed.entry;
  step.agreed = step.intended = origin.agreed = nullptr;
  step.comparison = {step.duplicate->record.digest, std::nullopt, true};
  origin.pair->ledger->forget(origin.path);
  origin.verdict = Verdict::dropped;
  const bool as_wanted =
      step.source_is(Kind::link) ||
      (!mode_needs_fixing(step.facts(), run.rules) && !time_needs_fixing(step.facts(), run.rules));
  step.verdict = as_wanted ? Verdict::in_step : Verdict::fix_metadata;
  Record record = agreement(step.facts());
  record.blocks = step.duplicate->record.blocks;
  if (as_wanted) step.pair->ledger->agree(step.path, std::move(record));
}

}  // namespace

// One that cannot be renamed is sent, and its old name deleted, like any other.
Status rename_moved(Run& run) {
  const auto moved =
      run.plan.select([&](Step& step) { return step.is_renamed() && !lost_its_folder(run, step); });
  std::vector<Step*> confirmed;
  STAGE_TRY(apply_to(
      run.ends.source, moved,
      [](const Step& step) {
        return Change{Change::Op::inspect, source_path(*step.duplicate->leaving)};
      },
      [&](Step& step, const Result<Outcome>& found) {
        if (found.is(ErrorKind::not_found)) confirmed.push_back(&step);
      },
      run.ends.cancel));
  const auto change_for = [](const Step& step) {
    return Change{.op = Change::Op::rename,
                  .path = step.duplicate->path,
                  .expected = step.duplicate->leaving->destination,
                  .target = destination_path(step)};
  };
  const auto done = [&](Step& step, const Result<Outcome>& renamed) {
    if (renamed) take_over(run, step, *renamed);
  };
  STAGE_TRY(apply_to(run.ends.destination, confirmed, change_for, done, run.ends.cancel));
  for (Step* step : moved) step->duplicate.reset();
  return {};
}

}  // namespace stage
