#pragma once

#include <cstdint>
#include <vector>

#include "base/result.hpp"

namespace stage::cron {

struct PastRun {
  std::int64_t started = 0;
  std::int64_t ended = 0;  ///< 0 while it runs, and for ever if it is killed.
  std::int64_t exit_code = 0;
  bool stopped = false;  ///< By its time limit or a signal.
  std::string message;
  std::vector<std::string> warnings;
  std::string host;

  [[nodiscard]] bool succeeded() const { return ended != 0 && exit_code == 0; }
};

/// A job's latest runs, oldest first.
struct History {
  std::vector<PastRun> runs;
  std::int64_t last_success = 0;  ///< When it ended. It may be older than every run that is kept.

  /// Empty if there is no file. Fails as `damaged`, or as `usage` if it is of a later version.
  static Result<History> load(const std::string& path);
  Status save(const std::string& path) const;

  /// Forgets the oldest, if there are many.
  PastRun& begin_run(std::int64_t now);
};

}  // namespace stage::cron
