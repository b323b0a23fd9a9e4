#pragma once

#include "cron/health.hpp"
#include "cron/scheduler.hpp"

// How each job is doing.
namespace stage::jobs {

/// Drops TZ, as schedulers go by the machine's time zone. True if that changes the time of day.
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
  /// "running", "killed", or as for a run that has ended. `run` is one of `history`.
  [[nodiscard]] std::string outcome_of(const cron::PastRun& run) const;
};

/// From its files alone.
Standing standing_of(const std::string& name);
/// Adds what its scheduler says, which starts a program or two.
void ask_scheduler(Standing& standing);

/// "2026-12-01 14:30", or `otherwise` for 0.
std::string minute_text(std::int64_t time, const std::string& otherwise = "never");
/// "ok", "stopped" or "failed".
std::string outcome_of_ended(const cron::PastRun& run);
std::string trouble_name(cron::Trouble trouble);

}  // namespace stage::jobs
