#include "sync/apply/metadata.hpp"

#include "sync/apply/steps.hpp"

namespace stage {

Status fix_metadata(Run& run) {
  const auto files = run.plan.select([](const Step& step) {
    return step.progress == Step::Progress::renamed ||
           (step.is(Verdict::fix_metadata) && step.source_is(Kind::file));
  });
  const auto change_for = [&](const Step& step) {
    Change change = Change::set_metadata(destination_path(step), *step.destination, {});
    if (mode_needs_fixing(step.facts(), run.rules)) change.mode = step.mode;
    if (time_needs_fixing(step.facts(), run.rules)) change.mtime = step.source->stamp.mtime;
    return change;
  };
  const auto done = [&](Step& step, const Result<Outcome>& fixed) {
    if (!fixed) return run.drop_unwritable(step, fixed.error());
    note_refusal(run, step, *fixed);
    run.ends.observer.on_effect(effect_of(step));
    Record record = agreement(step.facts());
    record.destination = written_side(fixed->entry);
    step.pair->ledger->agree(step.path, std::move(record));
  };
  return apply_to(run.ends.destination, files, change_for, done, run.ends.cancel);
}

}  // namespace stage
