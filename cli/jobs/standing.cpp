#include "cli/jobs/standing.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include "base/local_time.hpp"
#include "base/machine.hpp"
#include "base/paths.hpp"
#include "base/spelling.hpp"
#include "base/text.hpp"
#include "sync/state/locks.hpp"

namespace stage::cli {
namespace {

using cron::Trouble;

std::string trouble_name(Trouble trouble) {
  switch (trouble) {
    case Trouble::failed: return "failed";
    case Trouble::stopped: return "stopped";
    case Trouble::killed: return "killed";
    case Trouble::overdue: return "overdue";
    case Trouble::vanished: return "vanished";
    case Trouble::unreadable: break;
  }
  return "unreadable";
}

std::string explain(Trouble trouble, const Standing& standing) {
  if (trouble == Trouble::overdue) {
    return fmt::format("is overdue: it should have run at {}, {}",
                       minute_text(cron::due_time(*standing.job, standing.history)),
                       standing.running ? "but the run before is still going"
                       : standing.job->when_connected
                           ? "and waits for an open ControlMaster"
                           : "and " + printable(standing.job->scheduler) + " did not start it");
  }
  const cron::PastRun& run = *cron::judged_run(standing.history, standing.running);
  if (trouble == Trouble::killed)
    return fmt::format("was killed during its run of {} on {}", minute_text(run.started),
                       printable(run.host));
  return fmt::format("{} at {}: {}", trouble_name(trouble), minute_text(run.ended), run.message);
}

void ask_about(const cron::Job& job, const cron::Scheduler& scheduler, Standing& standing) {
  if (::access(job.program.c_str(), X_OK) != 0)
    standing.troubles.emplace_back(Trouble::vanished, "cannot start, as " + printable(job.program) +
                                                          " is gone; add the job again");
  if (is_installed_elsewhere(job))
    return standing.notes.push_back(fmt::format("is in {} on {}, which cannot be checked from here",
                                                job.scheduler, printable(job.host)));
  const auto absence = scheduler.absence(job);
  if (!absence && !absence.is(ErrorKind::not_found))
    return standing.notes.push_back("could not be looked up: " + absence.error().message);
  if (const auto obstacle = scheduler.obstacle(); obstacle && !obstacle->fatal)
    standing.notes.push_back("may never run: " + obstacle->reason);
  if (!absence || !absence->empty())
    standing.troubles.emplace_back(
        Trouble::vanished,
        fmt::format("has vanished from {}: {}; add it again (stage schedule show {})",
                    job.scheduler, absence ? *absence : absence.error().message, job.name));
}

}  // namespace

cron::JobFiles job_files() { return cron::JobFiles(join_path(config_folder(), "jobs")); }

std::string job_state_folder() { return join_path(state_folder(), "jobs"); }

std::string job_state_path(const std::string& name, std::string_view kind) {
  return join_path(job_state_folder(), fmt::format("{}.{}", name, kind));
}

Result<cron::Job> load_job(const std::string& name) {
  STAGE_TRY(find_job(name));
  return job_files().load(name);
}

Status find_job(const std::string& name) {
  STAGE_TRY(cron::check_job_name(name));
  if (::access(job_files().path(name).c_str(), F_OK) == 0) return {};
  return usage_error(
      fmt::format("there is no job {} in {}", name, printable(parent_of(job_files().path(name)))),
      suggestion(name, job_files().names(), "see stage schedule list"));
}

bool use_machine_time_zone() {
  if (std::getenv("TZ") == nullptr) return false;
  const std::int64_t now = wall_clock().seconds;
  const std::int64_t users = cron::to_wall_time(now);
  ::unsetenv("TZ");
  ::tzset();
  return cron::to_wall_time(now) != users;
}

bool is_installed_elsewhere(const cron::Job& job) {
  const cron::Scheduler* scheduler = cron::find_scheduler(job.scheduler);
  return scheduler != nullptr && scheduler->traits().per_machine && job.host != host_name();
}

std::string minute_text(std::int64_t time, const std::string& otherwise) {
  return time == 0 ? otherwise : local_text(time, "%Y-%m-%d %H:%M");
}

std::string outcome_of(const cron::PastRun& run, bool running) {
  if (run.ended == 0) return running ? "running" : "killed";
  return run.succeeded() ? "ok" : run.stopped ? "stopped" : "failed";
}

Standing standing_of(const std::string& name, bool ask_scheduler) {
  Standing standing{name};
  auto job = load_job(name);
  // A run is judged only after a look at its lock, since it may end in between.
  standing.running = is_held(job_state_path(name, "lock"));
  auto history = cron::History::load(job_state_path(name, "history"));
  if (!job || !history) {
    standing.troubles.emplace_back(
        Trouble::unreadable, "cannot be read: " + (job ? history.error() : job.error()).sentence());
    if (job) standing.job = std::move(*job);
    return standing;
  }
  standing.running = standing.running || is_held(job_state_path(name, "lock"));
  standing.job = *job;
  standing.history = std::move(*history);
  const cron::Scheduler* scheduler = cron::find_scheduler(job->scheduler);
  const bool queued = scheduler != nullptr && scheduler->traits().queued;
  for (const Trouble trouble :
       cron::troubles_of(*job, standing.history, standing.running, queued, wall_clock().seconds))
    standing.troubles.emplace_back(trouble, explain(trouble, standing));
  if (const cron::PastRun* run = cron::judged_run(standing.history, standing.running)) {
    for (const std::string& warning : run->warnings) standing.notes.push_back("warns: " + warning);
  }
  if (ask_scheduler && scheduler != nullptr) ask_about(*job, *scheduler, standing);
  return standing;
}

std::optional<std::int64_t> Standing::next_run() const {
  const auto has_vanished = [](const auto& trouble) { return trouble.first == Trouble::vanished; };
  if (!job || std::any_of(troubles.begin(), troubles.end(), has_vanished)) return std::nullopt;
  const std::int64_t now = wall_clock().seconds;
  const bool waits = job->when_connected && cron::is_due(*job, history, now);
  return waits ? cron::calling_times(*job).next(now) : job->timetable.next(now);
}

Json Standing::as_json() const {
  Json json;
  json.text("name", name).flag("ok", troubles.empty()).flag("running", running);
  if (job) {
    json.text("scheduler", job->scheduler)
        .text("when", job->when)
        .text("host", job->host)
        .name("directory", job->directory)
        .array("command");
    for (const std::string& word : job->command) json.append_text("command", word);
  }
  json.integer("last_run",
               history.runs.empty() ? std::nullopt : std::optional(history.runs.back().started))
      .integer("last_success",
               history.last_success == 0 ? std::nullopt : std::optional(history.last_success))
      .integer("next_run", next_run())
      .name("log", job_state_path(name, "log"))
      .array("problems")
      .array("notes")
      .array("runs");
  for (const auto& [trouble, text] : troubles)
    json.append("problems", Json().text("kind", trouble_name(trouble)).text("message", text));
  for (const std::string& note : notes) json.append_text("notes", note);
  for (const cron::PastRun& run : history.runs) {
    json.append(
        "runs",
        Json()
            .integer("started", run.started)
            .integer("ended", run.ended == 0 ? std::nullopt : std::optional(run.ended))
            .integer("exit_code", run.ended == 0 ? std::nullopt : std::optional(run.exit_code))
            .text("outcome", outcome_of(run, running && &run == &history.runs.back()))
            .text("message", run.message)
            .text("host", run.host));
  }
  return json;
}

void mention_failing_jobs(Console& console) {
  std::vector<std::string> failing;
  for (const std::string& name : job_files().names()) {
    use_machine_time_zone();
    const Standing standing = standing_of(name, false);
    if (!standing.troubles.empty())
      failing.push_back(fmt::format("{} ({})", name, trouble_name(standing.troubles[0].first)));
  }
  if (failing.empty()) return;
  const bool one = failing.size() == 1;
  console.warning(fmt::format("the {} {} {} attention; see stage status", one ? "job" : "jobs",
                              fmt::join(failing, ", "), one ? "needs" : "need"));
}

}  // namespace stage::cli
