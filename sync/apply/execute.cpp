#include <fmt/format.h>

#include <algorithm>

#include "base/text.hpp"
#include "sync/apply/execution.hpp"
#include "sync/copy/temporary_names.hpp"

namespace stage {

Status apply_to(Transport& place, const std::vector<Step*>& steps,
                const std::function<Change(const Step&)>& change_for, const StepResult& done,
                const Cancel& cancel) {
  std::vector<Change> changes;
  changes.reserve(steps.size());
  for (const Step* step : steps) changes.push_back(change_for(*step));
  place.expect_work(changes.size(), 0);
  const auto route = [&](std::size_t index, Result<Outcome> outcome) {
    done(*steps[index], std::move(outcome));
  };
  return place.apply(changes, route, cancel);
}

std::vector<std::vector<Step*>> by_depth(const std::vector<Step*>& steps) {
  std::vector<std::vector<Step*>> levels;
  for (Step* step : steps) {
    std::size_t depth = 0;
    for (const Step* above = step->parent; above != nullptr; above = above->parent) ++depth;
    if (depth >= levels.size()) levels.resize(depth + 1);
    levels[depth].push_back(step);
  }
  return levels;
}

bool lost_its_folder(const Run& run, Step& step) {
  if (step.parent == nullptr || step.parent->verdict != Verdict::dropped) return false;
  run.drop(step, Problem::What::failed, {ErrorKind::failed, "its folder could not be made"});
  return true;
}

void note_refusal(const Run& run, const Step& step, const Outcome& outcome) {
  if (!outcome.refused) return;
  run.ends.observer.on_note(fmt::format("the time or mode of {} could not be set: {}",
                                        printable(shown_path(step)), outcome.refused->message));
}

Status make_links(Run& run) {
  const auto links = run.plan.select([&](Step& step) {
    return step.writes() && step.source_is(Kind::link) && !lost_its_folder(run, step);
  });
  const auto change_for = [](const Step& step) {
    const std::string path = destination_path(step);
    Ledger& ledger = *step.pair->ledger;
    if (step.destination) ledger.intend(step.path, {Kind::link, Digest::of(step.source->target)});
    return Change{Change::Op::make_link,
                  path,
                  step.destination,
                  std::nullopt,
                  step.source->stamp.mtime,
                  step.source->target,
                  temporary_beside(path, ledger.writer())};
  };
  const auto done = [&](Step& step, const Result<Outcome>& made) {
    if (!made) return run.drop_unwritable(step, made.error());
    run.ends.observer.on_effect(effect_of(step));
    step.pair->ledger->agree(step.path, {Kind::link,
                                         Digest::of(step.source->target),
                                         {step.source->stamp, step.source->mode},
                                         {made->entry.stamp, made->entry.mode}});
  };
  return apply_to(run.ends.destination, links, change_for, done, run.ends.cancel);
}

Status fix_metadata(Run& run) {
  const auto files = run.plan.select([](const Step& step) {
    return step.verdict == Verdict::fix_metadata && step.source_is(Kind::file);
  });
  const auto change_for = [&](const Step& step) {
    Change change{Change::Op::set_metadata, destination_path(step), step.destination};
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

Status execute(Run& run) {
  const auto has_work = [](const Step& step) { return step.writes(); };
  if (std::any_of(run.plan.steps.begin(), run.plan.steps.end(), has_work)) {
    for (Pair& pair : run.pairs) pair.ledger->begin_changes();
  }
  for (const auto stage : {open_folders, make_way, make_folders}) STAGE_TRY(stage(run));
  for (const auto stage :
       {copy_duplicates, rename_moved, send_files, fix_metadata, make_hard_links}) {
    Status sent = stage(run);
    if (sent.is(ErrorKind::no_space)) STAGE_TRY(close_folders(run));
    if (!sent) return sent;
  }
  run.ends.observer.on_phase(Phase::finishing, 0, 0);
  for (const auto stage : {make_links, remove_extras, close_folders}) STAGE_TRY(stage(run));
  return {};
}

}  // namespace stage
