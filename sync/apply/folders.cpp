#include "sync/apply/folders.hpp"

#include <set>

#include "base/paths.hpp"
#include "base/text.hpp"
#include "sync/apply/parents.hpp"
#include "sync/apply/steps.hpp"

namespace stage {
namespace {

constexpr std::uint16_t kOwnerAccess = 0700;
constexpr std::uint16_t kOwnerSearch = 0100;

bool is_root(const Step& step) { return step.parent == nullptr && step.pair->is_tree(); }

/// A root that exists keeps its mode, and so does a folder that the ledger knows. So if we are
/// killed before setting it, the next run must be able to read in the ledger what it should be.
void record_wanted_mode(const Step& step) {
  if (is_root(step) || step.agreed() != nullptr)
    step.pair->ledger->intend(step.path, {Kind::folder, std::nullopt, {}, {{}, step.mode}});
}

Status make_missing_parents(Run& run) {
  std::set<std::string> tried;
  for (Step& step : run.plan.steps) {
    if (step.parent != nullptr || !step.writes()) continue;
    const Resolved& root = step.pair->mappings[0]->destination;
    if (!tried.emplace(parent_of(root.path)).second) continue;
    STAGE_TRY(make_parents(run.ends.destination, root, run.ends.cancel));
  }
  return {};
}

Status make_level(const Run& run, const std::vector<Step*>& folders, const StepResult& done) {
  const auto change_for = [&](const Step& step) {
    record_wanted_mode(step);
    Change change = Change::make_folder(destination_path(step));
    change.mode = static_cast<std::uint16_t>((step.mode & 0777) | kOwnerAccess);
    change.mtime = step.source->stamp.mtime;
    change.exclusive = run.options.filter.partition.is_part();
    return change;
  };
  return apply_to(run.ends.destination, folders, change_for, done, run.ends.cancel);
}

void note_made(const Run& run, Step& step, const Entry& folder) {
  run.ends.observer.on_effect(effect_of(step));
  step.destination = folder;
  if ((folder.mode & kSetgid) != 0) step.mode |= kSetgid;
  step.touched = true;
}

bool keeps_its_time(const Run& run, const Step& step) {
  return !step.source || !run.rules.mends_times || (run.rules.only_missing && !step.writes());
}

bool needs_closing(const Run& run, const Step& step) {
  if (keeps_its_time(run, step)) return step.destination->mode != step.mode;
  return step.touched || step.destination->mode != step.mode ||
         time_needs_fixing(step.facts(), run.rules);
}

void record_folder(const Step& step) {
  step.pair->ledger->agree(step.path, agreement(step.facts()));
}

}  // namespace

Status open_folders(Run& run) {
  for (Step& step : run.plan.steps) {
    // A mode that differs and needs no fixing is the one to come back to.
    if (!step.is(Verdict::fix_metadata) && step.destination_is(Kind::folder) && !step.writes()) {
      step.mode = step.destination->mode;
    }
  }
  const auto locked = run.plan.select([](const Step& step) {
    return step.touched && step.destination_is(Kind::folder) &&
           (step.destination->mode & kOwnerAccess) != kOwnerAccess;
  });
  const auto change_for = [](const Step& step) {
    record_wanted_mode(step);
    return Change::set_metadata(destination_path(step), *step.destination,
                                static_cast<std::uint16_t>(step.destination->mode | kOwnerAccess));
  };
  // If this fails, so will each write in the folder, with a better message.
  const auto done = [](Step& step, const Result<Outcome>& opened) {
    if (opened) step.destination = opened->entry;
  };
  return apply_to(run.ends.destination, locked, change_for, done, run.ends.cancel);
}

Status make_folders(Run& run) {
  STAGE_TRY(make_missing_parents(run));
  const auto done = [&](Step& step, const Result<Outcome>& made) {
    if (made) return note_made(run, step, made->entry);
    run.drop(step, Problem::What::failed,
             made.error().within("cannot make the folder " + printable(destination_path(step))));
  };
  const auto folders = run.plan.select([](const Step& step) {
    return step.writes() && step.source_is(Kind::folder) && !step.destination_is(Kind::folder);
  });
  for (std::vector<Step*>& level : by_depth(folders)) {
    std::erase_if(level, [&](Step* step) { return lost_its_folder(run, *step); });
    STAGE_TRY(make_level(run, level, done));
  }
  return {};
}

Result<bool> try_making_folders(const Run& run, const std::vector<Step*>& folders) {
  bool all_made = true;
  const auto done = [&](Step& step, const Result<Outcome>& made) {
    if (made) note_made(run, step, made->entry);
    all_made &= static_cast<bool>(made);
  };
  for (const std::vector<Step*>& level : by_depth(folders)) {
    for (const Step* step : level) {
      if (step->parent == nullptr)
        STAGE_TRY(make_parents(run.ends.destination, step->pair->mappings[0]->destination,
                               run.ends.cancel));
    }
    STAGE_TRY(make_level(run, level, done));
    if (!all_made) break;
  }
  return all_made;
}

Status close_folders(Run& run) {
  std::vector<Step*> searchable;
  std::vector<Step*> unsearchable;
  std::uint64_t left_open = 0;
  for (Step& step : run.plan.steps) {
    if (!step.destination_is(Kind::folder) || step.is_dropped()) continue;
    // Other --shard jobs may still be writing in it. Unrecorded, it gets its mode from a whole run.
    if (run.options.filter.partition.is_part() && (step.mode & kOwnerAccess) != kOwnerAccess) {
      left_open += step.destination->mode != step.mode ? 1 : 0;
      continue;
    }
    if ((step.source_is(Kind::folder) || !step.source) && needs_closing(run, step)) {
      ((step.mode & kOwnerSearch) != 0 ? searchable : unsearchable).push_back(&step);
    } else if (step.source_is(Kind::folder)) {
      record_folder(step);
    }
  }
  if (left_open > 0)
    run.ends.observer.on_note(counted(left_open, "read-only folder") +
                              " will be writable until a run without --shard");
  const auto change_for = [&](const Step& step) {
    Change change = Change::set_metadata(destination_path(step), *step.destination, {});
    if (step.mode != step.destination->mode) change.mode = step.mode;
    if (!keeps_its_time(run, step)) change.mtime = step.source->stamp.mtime;
    return change;
  };
  const auto done = [&](Step& step, const Result<Outcome>& closed) {
    if (!closed) return run.drop_unwritable(step, closed.error());
    // The time of a folder that belongs to a colleague is not worth a word.
    if (closed->entry.mode != step.mode) note_refusal(run, step, *closed);
    if (step.is(Verdict::fix_metadata)) run.ends.observer.on_effect(effect_of(step));
    step.destination = closed->entry;
    if (step.source) record_folder(step);
  };
  STAGE_TRY(apply_to(run.ends.destination, searchable, change_for, done, run.ends.cancel));
  // A folder that its owner may not search would cut us off from those below it.
  const auto levels = by_depth(unsearchable);
  for (auto level = levels.rbegin(); level != levels.rend(); ++level) {
    STAGE_TRY(apply_to(run.ends.destination, *level, change_for, done, run.ends.cancel));
  }
  return {};
}

}  // namespace stage
