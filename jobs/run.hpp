#pragma once

#include <functional>

#include "base/cancel.hpp"
#include "base/exit_code.hpp"
#include "cron/history.hpp"
#include "cron/job.hpp"

namespace stage::jobs {

/// A command that follows the job's own, and exits 1 when there is something to warn of.
struct Watch {
  enum class Subject { quota, purge };

  Subject subject;
  std::vector<std::string> words;
};

struct RunRequest {
  cron::Job job;
  std::string program;
  std::vector<Watch> watches;
  bool only_if_due = false;
  bool queue_next_run = false;
  /// The hosts for which no ControlMaster is open. Asked only of a job that waits for one.
  std::function<Result<std::vector<std::string>>()> unconnected_hosts;
  /// Gets the lines that go to the job's log, as they come.
  std::function<void(const std::string&)> on_progress;
  /// Gets what went wrong, apart from the record's own message.
  std::function<void(const std::string&)> on_error;
};

struct RunOutcome {
  ExitCode code = ExitCode::done;
  std::optional<cron::PastRun> record;  ///< Empty if no run was due.
};

/// Runs the job under its lock, with retries, keeps its log and history, and sends its notices.
/// This process takes on the job's variables and working folder.
Result<RunOutcome> run_job(const RunRequest& request, const Cancel& cancel);

}  // namespace stage::jobs
