#include "jobs/standing.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include "base/local_time.hpp"
#include "base/machine.hpp"
#include "base/text.hpp"
#include "jobs/files.hpp"
#include "jobs/loss.hpp"
#include "sync/state/locks.hpp"

namespace stage::jobs {
namespace {

using cron::Trouble;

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

}  // namespace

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

std::string outcome_of_ended(const cron::PastRun& run) {
  if (run.succeeded()) return "ok";
  return run.stopped ? "stopped" : "failed";
}

std::string trouble_name(Trouble trouble) {
  switch (trouble) {
    case Trouble::failed: return "failed";
    case Trouble::stopped: return "stopped";
    case Trouble::killed: return "killed";
    case Trouble::overdue: return "overdue";
    case Trouble::vanished: return "vanished";
    case Trouble::loss: return "loss";
    case Trouble::unreadable: break;
  }
  return "unreadable";
}

Standing standing_of(const std::string& name) {
  Standing standing{name};
  auto job = load_job(name);
  // The lock is read before and after the history, as a run may start or end in between.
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
  const cron::PastRun* run = cron::judged_run(standing.history, standing.running);
  const auto loss = Loss::of_job(name);
  if (loss && loss->stands())
    standing.troubles.emplace_back(Trouble::loss, "has a loss: " + loss->message);
  const bool failed_by_the_loss =
      loss && run != nullptr && run->started == loss->failed_run && run->message == loss->message;
  for (const Trouble trouble :
       cron::troubles_of(*job, standing.history, standing.running, queued, wall_clock().seconds)) {
    if (trouble != Trouble::failed || !failed_by_the_loss)
      standing.troubles.emplace_back(trouble, explain(trouble, standing));
  }
  if (failed_by_the_loss && !loss->stands())
    standing.notes.emplace_back("failed only for a loss that has since ended");
  if (run != nullptr) {
    for (const std::string& warning : run->warnings) standing.notes.push_back("warns: " + warning);
  }
  return standing;
}

void ask_scheduler(Standing& standing) {
  const bool unreadable =
      !standing.troubles.empty() && standing.troubles[0].first == Trouble::unreadable;
  if (!standing.job || unreadable) return;
  const cron::Job& job = *standing.job;
  const cron::Scheduler* scheduler = cron::find_scheduler(job.scheduler);
  if (scheduler == nullptr) return;
  if (::access(job.program.c_str(), X_OK) != 0)
    standing.troubles.emplace_back(Trouble::vanished, "cannot start, as " + printable(job.program) +
                                                          " is gone; add the job again");
  if (is_installed_elsewhere(job))
    return standing.notes.push_back(fmt::format("is in {} on {}, which cannot be checked from here",
                                                job.scheduler, printable(job.host)));
  const auto absence = scheduler->absence(job);
  if (!absence && !absence.is(ErrorKind::not_found))
    return standing.notes.push_back("could not be looked up: " + absence.error().message);
  if (const auto obstacle = scheduler->obstacle(); obstacle && !obstacle->fatal)
    standing.notes.push_back("may never run: " + obstacle->reason);
  if (!absence || !absence->empty())
    standing.troubles.emplace_back(
        Trouble::vanished,
        fmt::format("has vanished from {}: {}; add it again (stage schedule show {})",
                    job.scheduler, absence ? *absence : absence.error().message, job.name));
}

std::string Standing::outcome_of(const cron::PastRun& run) const {
  if (run.ended != 0) return outcome_of_ended(run);
  return running && &run == &history.runs.back() ? "running" : "killed";
}

std::optional<std::int64_t> Standing::next_run() const {
  const auto has_vanished = [](const auto& trouble) { return trouble.first == Trouble::vanished; };
  if (!job || std::any_of(troubles.begin(), troubles.end(), has_vanished)) return std::nullopt;
  const std::int64_t now = wall_clock().seconds;
  const bool waits = job->when_connected && cron::is_due(*job, history, now);
  return waits ? cron::calling_times(*job).next(now) : job->timetable.next(now);
}

}  // namespace stage::jobs
