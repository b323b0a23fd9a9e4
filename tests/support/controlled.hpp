#pragma once

#include <optional>

#include "tests/support/process.hpp"

namespace stage::test {

/// One of the tests' Python programs, which answers each line of its input with a line, and ends
/// with its input.
class Controlled {
public:
  Controlled(Arguments arguments, const std::filesystem::path& folder,
             Environment environment = {});
  ~Controlled();

  /// What it printed when it was ready.
  const std::string& greeting() const { return greeting_; }
  std::string ask(const std::string& line) const;

private:
  std::string read_line() const;

  int socket_ = -1;
  std::optional<Process> process_;
  std::string greeting_;
};

}  // namespace stage::test
