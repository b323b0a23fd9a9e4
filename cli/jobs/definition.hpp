#pragma once

#include "cli/context.hpp"
#include "cron/job.hpp"

namespace stage::cli {

/// The flags of `schedule add` that say what a job is.
struct JobFlags {
  std::optional<std::string> at;
  std::optional<std::string> every;
  std::optional<std::string> calendar;
  bool when_connected = false;
  std::optional<std::string> max_time;
  std::optional<std::string> retries;
  std::vector<std::string> notify;
  std::vector<std::string> heartbeat;
  std::optional<std::string> warn_quota;
  std::optional<std::string> warn_expiring;
  std::vector<std::string> sbatch;
  std::vector<std::string> variables;

  std::vector<Flag> flags();
  /// The job, with the folder and variables that it takes from this shell. It has no scheduler yet.
  [[nodiscard]] Result<cron::Job> define(const std::string& name, std::vector<std::string> command,
                                         const Context& context) const;
};

/// The line that would add it again. URLs and variables' values are left out, being secrets.
std::string adding_line(const cron::Job& job);

Result<std::int64_t> parse_max_time(const std::string& text);

}  // namespace stage::cli
