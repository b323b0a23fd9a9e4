#pragma once

#include "cron/history.hpp"
#include "cron/job.hpp"

// Judges a job by its history. No I/O.
namespace stage::cron {

enum class Trouble { failed, stopped, killed, overdue, vanished, unreadable, loss };

/// The earliest scheduled time that has had no run yet. It is in the past if the job is late.
std::int64_t due_time(const Job& job, const History& history);

/// For a scheduler that calls more often than the job should run.
bool is_due(const Job& job, const History& history, std::int64_t now);

/// The run that the job is judged by: the newest, unless that is still going on.
const PastRun* judged_run(const History& history, bool running);

/// `waits_in_a_queue` allows for a batch system, which starts jobs late.
std::vector<Trouble> troubles_of(const Job& job, const History& history, bool running,
                                 bool waits_in_a_queue, std::int64_t now);

}  // namespace stage::cron
