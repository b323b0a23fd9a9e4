#pragma once

#include <sys/types.h>

#include <chrono>
#include <iosfwd>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "tests/support/temp_dir.hpp"

namespace stage::test {

using Arguments = std::vector<std::string>;
using Environment = std::map<std::string, std::string>;

struct Launch {
  Arguments arguments;
  /// Nothing is inherited but PATH.
  Environment environment;
  std::filesystem::path directory;
  std::string input;
  /// Runs on a terminal of 80 columns, whose text all counts as standard output.
  bool terminal = false;
  /// Becomes standard input and output, as under inetd.
  int socket = -1;
};

struct Outcome {
  /// The negated signal, if one ended the process.
  int exit_code = 0;
  std::string out;
  std::string err;
};

std::ostream& operator<<(std::ostream& out, const Outcome& outcome);

/// A child in a session of its own, so it never sees the developer's terminal. It is killed with
/// its process group on destruction. A sanitizer's report or a crash fails the running test.
class Process {
public:
  explicit Process(const Launch& launch);
  ~Process();
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;

  bool running();
  /// Signals the whole group, as a terminal would.
  void signal(int number);
  /// Kills the process and fails the test if it outlasts `patience`.
  Outcome wait(std::chrono::seconds patience = std::chrono::seconds{90});

  /// Standard output so far.
  std::string output();
  /// Waits for the text to be shown. False if the process ends without it.
  [[nodiscard]] bool shows(const std::string& text);
  /// Whether the terminal shows what is typed.
  bool echoes() const;
  void type(const std::string& keys) const;

private:
  void read_terminal();

  TempDir streams_;
  pid_t pid_ = -1;
  int terminal_ = -1;
  std::string screen_;
  std::optional<int> exit_code_;
};

Outcome run(const Launch& launch);
/// For a test's set-up: throws unless the program exits 0.
std::string run_or_throw(const Launch& launch);

/// Makes a program see the current user as "tester", at home in `home`.
Environment account_environment(const std::filesystem::path& home);

}  // namespace stage::test
