#pragma once

#include <string>
#include <vector>

#include "base/files.hpp"

namespace stage::ssh {

struct Command {
  std::vector<std::string> words;
  std::vector<std::string> environment;  ///< NAME=value, on top of ours.
  bool without_terminal = false;
};

/// A child process, killed when this is destroyed. Ctrl-C does not reach it, so that the link is
/// still there while we stop.
class Process {
public:
  static Result<Process> start(const Command& command);

  Process(Process&& other) noexcept;
  Process& operator=(Process&&) = delete;
  ~Process();

  Fd data;    ///< Its stdin and stdout, as one socket.
  Fd errors;  ///< Its stderr.

  /// The exit code, or 128 plus the signal.
  int wait();
  void kill() const;

private:
  Process() = default;
  int pid_ = -1;
};

struct Finished {
  int exit_code = 0;
  std::string output;
  std::string errors;
};

/// Runs a command that prints little, to its end.
Result<Finished> run(const Command& command);

}  // namespace stage::ssh
