#pragma once

#include <functional>

#include "base/exit_code.hpp"
#include "jobs/command_result.hpp"

namespace stage::jobs {

/// How one of stage's commands ended, in a process of its own that could not prompt.
struct Attempt {
  ExitCode code = ExitCode::done;
  bool stopped = false;
  CommandResult result;

  /// For a command that could not be started.
  static Attempt failed(const Error& cause);

  /// Why it did not succeed, in one line.
  [[nodiscard]] std::string cause() const;
};

struct AttemptOptions {
  std::string program;
  /// If not empty, in place of our variables.
  std::vector<std::string> environment;
  std::function<bool()> should_stop;
  /// Gets all that the command prints for people.
  std::function<void(const std::string& line)> log;
};

Attempt attempt_command(const std::vector<std::string>& words, const AttemptOptions& options);

}  // namespace stage::jobs
