#include "sync/apply/links.hpp"

#include "base/temporary_names.hpp"
#include "sync/apply/send.hpp"
#include "sync/apply/steps.hpp"
#include "sync/safety/checks.hpp"

namespace stage {
namespace {

/// A link moves the ctime of every name, so each is recorded as it is after the last.
Status record_linked(Run& run, const std::vector<Step*>& linked) {
  std::set<Step*> all(linked.begin(), linked.end());
  for (const Step* step : linked) all.insert(step->same_file_as);
  const auto done = [](Step& step, const Result<Outcome>& now) {
    const Step& original = step.same_file_as != nullptr ? *step.same_file_as : step;
    const Record* known = original.pair->ledger->find(original.path);
    if (!now || known == nullptr || known->destination.stamp.mtime != now->entry.stamp.mtime ||
        known->destination.stamp.size != now->entry.stamp.size)
      return;
    Record record = *known;
    record.destination.stamp = now->entry.stamp;
    step.pair->ledger->agree(step.path, std::move(record));
  };
  return apply_to(
      run.ends.destination, {all.begin(), all.end()},
      [](const Step& step) { return Change::inspect(destination_path(step)); }, done,
      run.ends.cancel);
}

}  // namespace

Status make_links(Run& run) {
  const auto links = run.plan.select([&](Step& step) {
    return step.writes() && step.source_is(Kind::link) && !lost_its_folder(run, step);
  });
  const auto change_for = [&](const Step& step) {
    const std::string path = destination_path(step);
    Ledger& ledger = *step.pair->ledger;
    if (step.destination) ledger.intend(step.path, {Kind::link, Digest::of(step.source->target)});
    Change change =
        Change::make_link(path, step.source->target, temporary_beside(path, ledger.writer()),
                          Checks::replaceable(step, run.rules));
    change.mtime = step.source->stamp.mtime;
    return change;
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

Status make_hard_links(Run& run) {
  const auto followers = run.plan.select([&](Step& step) {
    return step.same_file_as != nullptr && step.writes() && !lost_its_folder(run, step);
  });
  std::vector<Step*> possible;
  std::vector<Step*> linked;
  std::vector<Step*> to_send;
  for (Step* step : followers)
    (step->same_file_as->is_dropped() ? to_send : possible).push_back(step);
  const auto change_for = [&](const Step& step) {
    const std::string path = destination_path(step);
    const Stamp& stamp = step.source->stamp;
    if (step.destination)
      step.pair->ledger->intend(
          step.path, {Kind::file, std::nullopt, {stamp}, {run.rules.stamp_of_copy(stamp)}});
    return Change::link_in_place(path, destination_path(*step.same_file_as),
                                 temporary_beside(path, step.pair->ledger->writer()),
                                 Checks::replaceable(step, run.rules));
  };
  const auto done = [&](Step& step, const Result<Outcome>& made) {
    (made ? linked : to_send).push_back(&step);
    if (!made)
      return run.ends.observer.on_note("hard links are copied as separate files: " +
                                       made.error().message);
    run.ends.observer.on_effect(effect_of(step));
    run.ends.observer.on_spared(step.source->stamp.size);
  };
  STAGE_TRY(apply_to(run.ends.destination, possible, change_for, done, run.ends.cancel));
  STAGE_TRY(record_linked(run, linked));
  announce_copying(run, to_send);
  return send_steps(run, to_send);
}

}  // namespace stage
