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

std::optional<Error> conflict_of(const Step& step) {
  const auto kept = [&step](const std::string& why) {
    return Error{ErrorKind::changed, why + ", so it was kept",
                 step.destination_is(Kind::folder)
                     ? "use --overwrite to delete it with all that it holds"
                     : "use --overwrite to replace it",
                 Reason::conflict};
  };
  switch (step.verdict) {
    case Verdict::conflict_changed:
      return kept(step.agreed() == nullptr ? "it changed at the destination since the last run"
                                           : "it changed on both sides since the last run");
    case Verdict::conflict_spoiled:
      return kept(step.destination->stamp.size == 0
                      ? "it was emptied at the destination"
                      : "it changed at the destination under its old time, which may be damage");
    case Verdict::conflict_unknown:
      return kept("the destination's file differs, and is not known to be an old copy of this one");
    case Verdict::conflict_elsewhere:
      return kept("the destination's file differs, and was last copied from or to another place");
    case Verdict::conflict_newer: return kept("the destination's copy differs and is newer");
    case Verdict::conflict_kind: return kept(kinds_differ(step));
    case Verdict::conflict_moved:
      return kept(
          step.pair->ledger->knows_all_moves()
              ? "an earlier file of this name was moved there, and that may be its only copy"
              : "a ledger cannot be read, and may show that this is a moved file's only copy");
    case Verdict::conflict_occupied:
      return Error{ErrorKind::changed,
                   kinds_differ(step) + ", which holds excluded or unreadable files",
                   "move them away"};
    default: return std::nullopt;
  }
}

bool changes_its_folder(const Step& step) { return step.writes() || step.is(Verdict::remove); }

/// A folder can go only if everything in it does.
void spare_occupied_folders(Run& run) {
  for (auto step = run.plan.steps.rbegin(); step != run.plan.steps.rend(); ++step) {
    if (step->findings.occupied && step->destination_is(Kind::folder)) step->decide(run.rules);
    if (step->parent == nullptr) continue;
    step->parent->findings.occupied |= !step->is(Verdict::remove);
    step->parent->touched |= changes_its_folder(*step);
  }
}

void report_difference(const Run& run, Step& step) {
  if (step.is(Verdict::create)) {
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
  spare_occupied_folders(run);
  std::uint64_t unchanged = run.plan.unchanged;
  std::uint64_t extra = 0;
  for (Step& step : run.plan.steps) {
    if (step.is_dropped()) continue;
    if (step.findings.in_the_way && step.parent->is_dropped()) {
      step.progress = Step::Progress::dropped;
    } else if (auto conflict = conflict_of(step)) {
      run.drop(step, Problem::What::conflict, std::move(*conflict));
    } else if (step.is(Verdict::leave_edited)) {
      run.drop(step, Problem::What::kept,
               {ErrorKind::changed, "it has changed only at the destination"});
    } else if (step.is(Verdict::skip_special)) {
      run.drop(step, Problem::What::skipped, skipped_special({}, step.source->target).cause);
    } else if (step.is(Verdict::leave_extra)) {
      // Where the folder was listed, its files are counted instead.
      extra += step.destination_is(Kind::folder) && run.rules.deletes() ? 0 : 1;
    } else if (step.is(Verdict::leave_existing) ||
               (step.is(Verdict::in_step) && !step.source_is(Kind::folder))) {
      ++unchanged;
    }
  }
  run.ends.observer.on_left_alone(unchanged, extra);
}

void preview(Run& run) {
  std::vector<Step*> work = run.plan.select([](const Step& step) {
    return (changes_its_folder(step) && !step.renamed_away) || step.is(Verdict::fix_metadata);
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
