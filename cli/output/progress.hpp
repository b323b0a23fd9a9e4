#pragma once

#include <atomic>
#include <deque>

#include "base/ticker.hpp"
#include "cli/output/console.hpp"
#include "sync/events.hpp"

namespace stage::cli {

struct ProgressFigures {
  Phase phase = Phase::scanning;
  std::uint64_t files = 0;
  std::uint64_t total_files = 0;
  std::uint64_t bytes = 0;
  std::uint64_t total_bytes = 0;
  double bytes_per_second = 0;
  double files_per_second = 0;
};

/// One line narrower than `columns`. What does not fit is left out, the least useful first.
std::string progress_line(const ProgressFigures& figures, std::size_t columns);

/// Redraws the live line a few times a second, for as long as it exists.
class Progress {
public:
  explicit Progress(Console& console);
  ~Progress();

  void begin(Phase phase, std::uint64_t total_files, std::uint64_t total_bytes);
  void extend(std::uint64_t more_files, std::uint64_t more_bytes);
  void add_files(std::uint64_t count) { files_ += count; }
  void add_bytes(std::uint64_t count) { bytes_ += count; }
  /// Bytes that are done without having been moved, and so do not count towards the rate.
  void skip_bytes(std::uint64_t count) { skipped_ += count; }

private:
  struct Sample {
    Steady::time_point time;
    std::uint64_t files;
    std::uint64_t bytes;
  };

  void draw();

  Console& console_;
  std::atomic<std::uint64_t> files_ = 0;
  std::atomic<std::uint64_t> bytes_ = 0;
  std::atomic<std::uint64_t> skipped_ = 0;
  std::mutex mutex_;
  ProgressFigures figures_;
  std::deque<Sample> samples_;
  std::optional<Ticker> ticker_;
};

}  // namespace stage::cli
