#pragma once

#include <functional>
#include <string>
#include <vector>

#include "base/cancel.hpp"
#include "base/files.hpp"

namespace stage {

struct Program {
  std::vector<std::string> words;
  std::vector<std::string> environment;  ///< NAME=value, on top of ours.
  bool without_terminal = false;
  bool bare = false;  ///< It gets `environment` and nothing of ours.
  /// If set, its streams are pipes, which a script can open as /dev/stdin and the like, and it
  /// reads as much of this as a pipe holds.
  std::optional<std::string> piped_input;
  /// It runs as if our own caller had started it: on our streams, and open to every signal.
  bool has_our_streams = false;
};

/// Where a shell would look for the program `name`, in order.
std::vector<std::string> places_on_path(const std::string& name);

/// A child process, killed when this is destroyed. Ctrl-C does not reach it, so that an ssh keeps
/// its connection while we stop.
class Process {
public:
  static Result<Process> start(const Program& program);

  Process(Process&& other) noexcept;
  Process& operator=(Process&&) = delete;
  ~Process();

  Fd data;    ///< Its stdin and stdout, as one socket.
  Fd errors;  ///< Its stderr.

  [[nodiscard]] int pid() const { return pid_; }
  /// The exit code, or 128 plus the signal.
  int wait();
  void kill() const;
  /// Asks it to end.
  void terminate() const;
  /// Whether wait() would return at once.
  [[nodiscard]] bool has_ended() const;

private:
  Process() = default;
  int pid_ = -1;
};

struct Finished {
  int exit_code = 0;
  std::string output;
  std::string errors;
};

/// Runs a program that prints little, to its end.
Result<Finished> run_program(const Program& program, std::string_view input = {});

enum class Stream { output, errors };

struct Supervision {
  std::function<void(std::string_view line, Stream stream)> on_line;
  /// Once this is true the program is asked to end, and is killed if it has not after `grace`.
  std::function<bool()> should_stop;
  Millis grace{1'000};
  std::string input;
};

/// Runs a program that may print much or take long. Gives its exit code.
Result<int> supervise(const Program& program, const Supervision& supervision);

}  // namespace stage
