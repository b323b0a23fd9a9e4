// -H: names of one file in the source become names of one file at the destination.
#include "base/paths.hpp"
#include "sync/apply/execution.hpp"
#include "sync/copy/temporary_names.hpp"

namespace stage {
namespace {

/// The lower, the better a step suits as the one that the others link to.
int cost_as_original(const Step& step) { return !step.writes() ? 0 : step.is_renamed() ? 1 : 2; }

void join_group(const std::vector<Step*>& names) {
  Step* original = *std::min_element(names.begin(), names.end(), [](const Step* a, const Step* b) {
    return cost_as_original(*a) < cost_as_original(*b);
  });
  for (Step* step : names) {
    if (step == original || cost_as_original(*step) < 2 ||
        step->source->stamp != original->source->stamp)
      continue;
    step->same_file_as = original;
    step->duplicate.reset();
  }
}

/// A new mode or time on a copy with several names would reach them all, though the source may have
/// parted them since. So a copy that may be such a one is made afresh.
void unshare_metadata(Plan& plan) {
  std::map<std::string, std::vector<Step*>> alike;
  for (Step& step : plan.steps) {
    if (step.destination_is(Kind::file) && step.agreed != nullptr)
      alike[format_stamp(step.destination->stamp)].push_back(&step);
  }
  for (const auto& [stamp, names] : alike) {
    for (Step* step : names) {
      if (names.size() > 1 && step->verdict == Verdict::fix_metadata)
        step->verdict = Verdict::replace;
    }
  }
}

/// A link moves the ctime of every name, so each is recorded as it is after the last.
Status record_linked(Run& run, const std::vector<Step*>& linked) {
  std::set<Step*> all(linked.begin(), linked.end());
  for (const Step* step : linked) all.insert(step->same_file_as);
  const auto done = [](Step& step, const Result<Outcome>& now) {
    const Step& original = step.same_file_as != nullptr ? *step.same_file_as : step;
    const Record* known = find_named(original.pair->ledger->folder(parent_of(original.path)).agreed,
                                     name_of(original.path));
    if (!now || known == nullptr || known->destination.stamp.mtime != now->entry.stamp.mtime ||
        known->destination.stamp.size != now->entry.stamp.size)
      return;
    Record record = *known;
    record.destination.stamp = now->entry.stamp;
    step.pair->ledger->agree(step.path, std::move(record));
  };
  return apply_to(
      run.ends.destination, {all.begin(), all.end()},
      [](const Step& step) {
        return Change{Change::Op::inspect, destination_path(step)};
      },
      done, run.ends.cancel);
}

}  // namespace

Status find_hard_links(Run& run) {
  if (!run.options.hard_links) return {};
  unshare_metadata(run.plan);
  std::map<std::string, std::string> inodes;
  for (const Pair& pair : run.pairs) {
    auto found = pair.is_tree() ? run.ends.source.linked_files(pair.source_root, run.ends.cancel)
                                : decltype(inodes)();
    if (ends_the_run(found)) return found.error();
    if (found)
      inodes.merge(*found);
    else
      run.ends.observer.on_note("hard links are copied as separate files: " +
                                found.error().message);
  }
  std::map<std::string_view, std::vector<Step*>> groups;
  for (Step& step : run.plan.steps) {
    const bool will_be_there =
        step.writes() || step.verdict == Verdict::in_step || step.verdict == Verdict::fix_metadata;
    const auto inode = will_be_there && step.source_is(Kind::file) && !step.resume
                           ? inodes.find(source_path(step))
                           : inodes.end();
    if (inode != inodes.end()) groups[inode->second].push_back(&step);
  }
  for (const auto& [inode, names] : groups) join_group(names);
  return {};
}

Status make_hard_links(Run& run) {
  const auto followers = run.plan.select([&](Step& step) {
    return step.same_file_as != nullptr && step.writes() && !lost_its_folder(run, step);
  });
  std::vector<Step*> possible;
  std::vector<Step*> linked;
  std::vector<Step*> to_send;
  for (Step* step : followers)
    (step->same_file_as->verdict == Verdict::dropped ? to_send : possible).push_back(step);
  const auto change_for = [&](const Step& step) {
    const std::string path = destination_path(step);
    const Stamp& stamp = step.source->stamp;
    if (step.destination)
      step.pair->ledger->intend(
          step.path, {Kind::file, std::nullopt, {stamp}, {run.rules.stamp_of_copy(stamp)}});
    return Change{.op = Change::Op::link_in_place,
                  .path = path,
                  .expected = step.destination,
                  .target = destination_path(*step.same_file_as),
                  .temporary = temporary_beside(path, step.pair->ledger->writer())};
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
  return send_steps(run, to_send, true);
}

}  // namespace stage
