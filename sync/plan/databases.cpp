#include "sync/plan/databases.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "sync/formats/sqlite.hpp"

namespace stage {
namespace {

bool will_be_alike(const Step& step) {
  return step.writes() || step.is(Verdict::in_step) || step.is(Verdict::fix_metadata) ||
         step.is(Verdict::remove);
}

/// A copy of a log that the source has finished with.
bool is_our_old_copy(const Step& log) {
  return !log.source && ((log.agreed() != nullptr && !log.agreed()->moved &&
                          log.agreed()->destination.stamp == log.destination->stamp) ||
                         looks_like(log.intended(), *log.destination));
}

/// A run was stopped after it had sent the database, and before it had removed the log.
bool is_outdated_by(const Step& log, const Step& file) {
  return is_our_old_copy(log) && log.agreed() != nullptr &&
         log.agreed()->source.stamp.mtime < file.source->stamp.mtime;
}

void withhold_beside(const Run& run, Step& step, const Step& obstacle) {
  const bool was_copied =
      step.agreed() != nullptr && step.agreed()->source.stamp == step.source->stamp;
  run.drop(step, was_copied ? Problem::What::skipped : Problem::What::conflict,
           {ErrorKind::changed,
            printable(shown_path(obstacle)) +
                " at the destination is of another moment, and the two would damage each other",
            "move that away, or use --overwrite to give it up", Reason::conflict});
}

void keep_moments_apart(Run& run, const Database& database) {
  Step& file = *database.file;
  for (Step* log : database.parts) {
    if (!sqlite::is_a_log(log->path) || will_be_alike(*log) || !log->destination_is(Kind::file))
      continue;
    if (!log->source && will_be_alike(file) && (run.rules.overwrite || is_our_old_copy(*log))) {
      log->rule(Ruling::remove, run.rules);
    } else if (file.writes() && log->destination->stamp.size > 0) {
      withhold_beside(run, file, *log);
    }
  }
  for (Step* part : database.parts) {
    if (part->writes() && !will_be_alike(file)) withhold_beside(run, *part, file);
  }
}

}  // namespace

void heed_databases(Run& run) {
  if (!run.rules.heeds_databases) return;
  std::map<std::pair<const Pair*, std::string_view>, std::vector<Step*>> parts;
  for (Step& step : run.plan.steps) {
    const auto database = sqlite::database_of(step.path);
    if (database && (step.source ? step.source_is(Kind::file) : step.destination_is(Kind::file)))
      parts[{step.pair, *database}].push_back(&step);
  }
  if (parts.empty()) return;
  for (Step& step : run.plan.steps) {
    const auto found = parts.find({step.pair, step.path});
    if (found == parts.end() || !step.source_is(Kind::file)) continue;
    Database database{&step, found->second};
    const bool has_work =
        step.writes() || std::ranges::any_of(database.parts, [&](const Step* part) {
          return part->writes() || (sqlite::is_a_log(part->path) && is_outdated_by(*part, step));
        });
    const bool has_log = std::ranges::any_of(
        database.parts, [](const Step* part) { return sqlite::is_a_log(part->path); });
    // "lab-journal" may be a diary. Reading is worth it only where something could be held back.
    const bool is_plain_sailing =
        will_be_alike(step) &&
        std::ranges::all_of(database.parts, [](const Step* part) { return will_be_alike(*part); });
    if (!has_work || !has_log ||
        (!is_plain_sailing && !is_a_database(run.ends.source, source_path(step), run.ends.cancel)))
      continue;
    keep_moments_apart(run, database);
    if (!will_be_alike(step)) continue;
    step.bundled = true;
    for (Step* part : database.parts) part->bundled = true;
    run.plan.databases.push_back(std::move(database));
  }
}

}  // namespace stage
