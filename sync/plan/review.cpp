#include "sync/plan/review.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace stage {
namespace {

std::string_view noun_for(const Entry& entry) {
  switch (entry.kind) {
    case Kind::file: return "a file";
    case Kind::folder: return "a folder";
    case Kind::link: return "a link";
    case Kind::special: break;
  }
  return entry.target.empty() ? std::string_view("a FIFO, socket or device") : entry.target;
}

std::string kinds_differ(const Step& step) {
  return fmt::format("it is {} in the source and {} at the destination", noun_for(*step.source),
                     noun_for(*step.destination));
}

std::optional<std::string> conflict_of(const Step& step) {
  if (step.verdict == Verdict::conflict_changed && step.agreed != nullptr &&
      *step.agreed == Record::of_moved(step.agreed->kind))
    return "an earlier file of this name was moved there, and that may be its only copy";
  switch (step.verdict) {
    case Verdict::conflict_changed: return "it changed at the destination since the last run";
    case Verdict::conflict_newer: return "the destination's copy differs and is newer";
    case Verdict::conflict_kind: return kinds_differ(step);
    default: return std::nullopt;
  }
}

bool changes_its_folder(const Step& step) {
  return step.writes() || step.verdict == Verdict::remove;
}

/// A folder can go only if everything in it does.
void spare_occupied_folders(Plan& plan) {
  for (auto step = plan.steps.rbegin(); step != plan.steps.rend(); ++step) {
    if (step->verdict == Verdict::remove && step->occupied) step->verdict = Verdict::leave_extra;
    if (step->parent == nullptr) continue;
    step->parent->occupied |= step->verdict != Verdict::remove;
    step->parent->touched |= changes_its_folder(*step);
  }
}

void report_difference(const Run& run, Step& step) {
  if (step.verdict == Verdict::create) {
    return run.drop(step, Problem::What::missing,
                    {ErrorKind::not_found, "it is not at the destination"});
  }
  std::string how =
      step.source_is(Kind::link) ? "the links point to different places" : "the content differs";
  if (step.source->kind != step.destination->kind) {
    how = kinds_differ(step);
  } else if (step.source_is(Kind::file) &&
             step.source->stamp.size != step.destination->stamp.size) {
    how = fmt::format("it has {} in the source and {} at the destination",
                      counted(step.source->stamp.size, "byte"),
                      format_count(step.destination->stamp.size));
  }
  run.drop(step, Problem::What::differs, {ErrorKind::changed, how});
}

}  // namespace

void review(Run& run) {
  spare_occupied_folders(run.plan);
  const bool verifying = run.options.mode == SyncOptions::Mode::verify;
  std::uint64_t unchanged = run.plan.unchanged;
  std::uint64_t extra = 0;
  for (Step& step : run.plan.steps) {
    if (verifying && step.verdict == Verdict::fix_metadata) step.verdict = Verdict::in_step;
    const bool whole_folder = step.destination_is(Kind::folder);
    if (step.in_the_way && step.parent->verdict == Verdict::dropped) {
      step.verdict = Verdict::dropped;
    } else if (step.verdict == Verdict::replace && whole_folder && step.occupied) {
      run.drop(
          step, Problem::What::conflict,
          {ErrorKind::changed, kinds_differ(step) + ", which holds excluded or unreadable files",
           "move them away"});
    } else if (const auto conflict = conflict_of(step)) {
      run.drop(step, Problem::What::conflict,
               {ErrorKind::changed, *conflict + ", so it was kept",
                whole_folder ? "use --overwrite to delete it with all that it holds"
                             : "use --overwrite to replace it",
                Reason::conflict});
    } else if (step.verdict == Verdict::skip_special) {
      run.drop(step, Problem::What::skipped, skipped_special({}, step.source->target).cause);
    } else if (step.verdict == Verdict::leave_extra) {
      // Where the folder was listed, its files are counted instead.
      extra += step.destination_is(Kind::folder) && run.rules.deletes() ? 0 : 1;
    } else if (step.verdict == Verdict::in_step && !step.source_is(Kind::folder)) {
      ++unchanged;
      if (run.applies()) step.pair->ledger->agree(step.path, agreement(step.facts()));
    }
  }
  run.ends.observer.on_left_alone(unchanged, extra);
}

void preview(Run& run) {
  std::vector<Step*> work = run.plan.select([](const Step& step) {
    return (changes_its_folder(step) && !step.moves) || step.verdict == Verdict::fix_metadata;
  });
  std::stable_sort(work.begin(), work.end(),
                   [](const Step* a, const Step* b) { return shown_path(*a) < shown_path(*b); });
  for (Step* step : work) {
    if (run.options.mode == SyncOptions::Mode::verify) {
      report_difference(run, *step);
    } else {
      run.ends.observer.on_effect(effect_of(*step));
    }
  }
}

}  // namespace stage
