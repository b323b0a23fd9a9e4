#include "sync/backup/departures.hpp"

#include <algorithm>

#include "base/paths.hpp"
#include "sync/fates/judge.hpp"
#include "sync/fates/series.hpp"

namespace stage::backup {
namespace {

Shift shift_since(std::uint32_t snapshot, const History& history) {
  Shift shift;
  for (const Version& version : history) {
    if (version.was_in(snapshot) || (version.gone_at && version.last >= snapshot))
      shift.before = version;
  }
  if (const Version* live = live_version(history)) {
    shift.now = *live;
    shift.returns = live->first > snapshot && std::ranges::any_of(history, [&](const Version& old) {
                      return old.first <= snapshot && old.digest == live->digest;
                    });
  }
  return shift;
}

Cursor<Shift> shifts_since(std::uint32_t snapshot, const Catalog& catalog) {
  const auto histories = std::make_shared<Cursor<History>>(catalog.histories());
  return Cursor<Shift>([snapshot, histories](Shift& shift) {
    for (shift = {}; !shift.before && !shift.now && histories->front() != nullptr; histories->pop())
      shift = shift_since(snapshot, *histories->front());
    return shift.before || shift.now;
  });
}

bool is_most_lost(const Spool<Departure>& departures, const Survey& survey, Moment moment) {
  std::uint64_t lost = 0;
  std::uint64_t there_were = survey.saved_files;
  for (const Departure& gone : departures.read()) {
    if (gone.version.kind == Kind::folder) continue;
    lost += gone.version.is_retired() ? 0 : 1;
    // A run that was stopped has noted it already.
    there_were += gone.version.last + 1 < moment.snapshot ? 1 : 0;
  }
  return 2 * lost > there_were;
}

/// What was a checkpoint, or was never finished, counts as rotated, and so does not pile up.
Spool<Departure> as_meant(const Spool<Departure>& departures, const FateRules& rules) {
  Spool<Departure> judged;
  std::optional<std::string> checkpoint;
  for (Departure& gone : departures.read()) {
    Version& version = gone.version;
    if (checkpoint && !is_within(version.path, *checkpoint)) checkpoint.reset();
    if (!checkpoint && is_a_checkpoint(version, rules)) checkpoint = version.path;
    const bool is_scrap = version.is_cut() || has_a_passing_name(name_of(version.path));
    if (rules.was_young(version) && version.fate != Fate::withdrawn) {
      if (version.fate == Fate::lost) version.fate = Fate::meant;
      if (checkpoint || is_scrap) version.fate = Fate::rotated;
    }
    judged.add(gone);
  }
  return judged;
}

Status judge_what_went(BackupRun& run, const Survey& survey, const Cancel& cancel) {
  Catalog& catalog = run.store.catalog;
  const PlanRules& rules = *run.rules;
  STAGE_ASSIGN(Spool<Departure> departures,
               judge_departures([&] { return shifts_since(rules.last_finished, catalog); },
                                rules.options.fates,
                                {run.store, run.ends.source, run.request.from.path, cancel}));
  if (rules.options.removals_are_meant) departures = as_meant(departures, rules.options.fates);
  // A new source may just be a new folder, which says nothing of what the old one held.
  const bool is_a_mass_loss = !run.earlier_source && is_most_lost(departures, survey, rules.moment);
  Spool<Version> rows;
  Spool<Departure> files;
  for (Departure& gone : departures.read()) {
    Version& version = gone.version;
    if (run.earlier_source && version.fate == Fate::rotated) version.fate = Fate::lost;
    if (is_a_mass_loss && version.fate == Fate::lost) {
      version.fate = Fate::lost_with_most;
      run.result.standing_loss += version.kind == Kind::folder ? 0 : 1;
    }
    if (version.fate != Fate::lost) rows.add(version);
    if (version.kind != Kind::folder) files.add(gone);
  }
  run.result.gone = files;
  if (!rows.empty()) catalog.add(rows);
  return {};
}

}  // namespace

Status judge_the_run(BackupRun& run, const Survey& survey, const Cancel& cancel) {
  if (survey.has_departures || run.plan.changes.vanished > 0)
    STAGE_TRY(judge_what_went(run, survey, cancel));
  if (!run.earlier_source) return {};
  Catalog& catalog = run.store.catalog;
  const Spool<Version> left =
      keep_what_it_left(*run.earlier_source, catalog, run.rules->moment.time);
  if (!left.empty()) catalog.add(left);
  return {};
}

}  // namespace stage::backup
