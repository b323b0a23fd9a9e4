#pragma once

#include "cli/context.hpp"
#include "cli/output/json.hpp"
#include "cron/health.hpp"
#include "cron/scheduler.hpp"

// Where jobs are kept, and how each is doing.
namespace stage::cli {

cron::JobFiles job_files();
std::string job_state_folder();
/// `kind` is "history", "lock" or "log".
std::string job_state_path(const std::string& name, std::string_view kind);
/// Both fail as `usage` if there is none.
Status find_job(const std::string& name);
Result<cron::Job> load_job(const std::string& name);

/// Schedulers go by the machine's time zone, whatever the user's TZ. Whether that differs.
bool use_machine_time_zone();
/// Whether its scheduler's entry is on another login node.
bool is_installed_elsewhere(const cron::Job& job);

struct Standing {
  std::string name;
  std::optional<cron::Job> job;
  cron::History history;
  bool running = false;
  std::vector<std::pair<cron::Trouble, std::string>> troubles;
  std::vector<std::string> notes;

  [[nodiscard]] std::optional<std::int64_t> next_run() const;
  [[nodiscard]] Json as_json() const;
};

/// Asking the scheduler starts a program or two.
Standing standing_of(const std::string& name, bool ask_scheduler);

/// One line on stderr if any job is in trouble.
void mention_failing_jobs(Console& console);

/// "2026-12-01 14:30", or `otherwise` for 0.
std::string minute_text(std::int64_t time, const std::string& otherwise = "never");
std::string outcome_of(const cron::PastRun& run, bool running);

}  // namespace stage::cli
