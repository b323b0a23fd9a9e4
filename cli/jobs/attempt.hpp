#pragma once

#include "cli/jobs/job_line.hpp"

namespace stage::cli {

/// How one of stage's commands ended, in a process of its own that could not prompt.
struct Attempt {
  int exit_code = 0;
  bool may_pass = false;  ///< The network failed, and may work again soon.
  bool stopped = false;
  std::vector<std::string> errors;  ///< The first few lines, and the last.
  std::string last_output;

  /// Why it did not succeed, in one line.
  [[nodiscard]] std::string cause() const;
};

struct AttemptOptions {
  std::string program;
  /// If not empty, in place of our variables.
  std::vector<std::string> environment;
  std::function<bool()> should_stop;
  std::function<void(const std::string& line)> log = [](const std::string& /*line*/) {};
};

Attempt attempt_command(const std::vector<std::string>& words, const AttemptOptions& options);

/// The job's SSH hosts for which no ControlMaster is open. Fails if one can never have any.
Result<std::vector<std::string>> unconnected_hosts(const JobLine& line);

}  // namespace stage::cli
