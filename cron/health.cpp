#include "cron/health.hpp"

#include <algorithm>

#include "base/units.hpp"
#include "cron/scheduler.hpp"

namespace stage::cron {
namespace {

/// As it may be in any time zone, where the scheduler has its own.
std::int64_t latest_due_time(const Job& job, const History& history) {
  constexpr std::int64_t kWidestOffset = 14 * kHour;
  const std::int64_t due = due_time(job, history);
  const Scheduler* scheduler = find_scheduler(job.scheduler);
  if (scheduler == nullptr || !scheduler->traits().has_own_time_zone) return due;
  const bool has_run = !history.runs.empty() && history.runs.back().started > job.timetable.since;
  const std::int64_t last = has_run ? history.runs.back().started : job.timetable.since;
  return std::min(job.timetable.next(last + kWidestOffset) + (has_run ? 0 : kWidestOffset),
                  last + job.timetable.longest_gap(last));
}

}  // namespace

std::int64_t due_time(const Job& job, const History& history) {
  const std::int64_t added = job.timetable.since;
  if (history.runs.empty()) return job.when_connected ? added : job.timetable.next(added);
  return job.timetable.next(std::max(added, history.runs.back().started));
}

bool is_due(const Job& job, const History& history, std::int64_t now) {
  if (due_time(job, history) <= now) return true;
  // There may be no connection at the next scheduled time, so an unfinished run is tried again
  // hourly.
  return job.when_connected && !history.runs.empty() && !history.runs.back().succeeded() &&
         now >= std::max(history.runs.back().started, history.runs.back().ended) + kHour;
}

const PastRun* judged_run(const History& history, bool running) {
  const std::size_t going_on =
      running && !history.runs.empty() && history.runs.back().ended == 0 ? 1 : 0;
  return history.runs.size() > going_on ? &history.runs[history.runs.size() - going_on - 1]
                                        : nullptr;
}

std::vector<Trouble> troubles_of(const Job& job, const History& history, bool running,
                                 bool waits_in_a_queue, std::int64_t now) {
  std::vector<Trouble> troubles;
  if (const PastRun* run = judged_run(history, running); run != nullptr && !run->succeeded())
    troubles.push_back(run->ended == 0 ? Trouble::killed
                       : run->stopped  ? Trouble::stopped
                                       : Trouble::failed);
  const std::int64_t due = latest_due_time(job, history);
  const std::int64_t patience = job.when_connected || running ? kDay
                                : waits_in_a_queue            ? 12 * kHour
                                                              : kHour;
  // A run that is still going may be long, or may hang.
  const std::int64_t grace = running ? patience : std::min(patience, job.timetable.next(due) - due);
  if (now > due + grace) troubles.push_back(Trouble::overdue);
  return troubles;
}

}  // namespace stage::cron
