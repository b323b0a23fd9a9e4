#pragma once

#include <limits>
#include <mutex>

#include "base/cancel.hpp"
#include "base/units.hpp"

namespace stage {

/// Holds all of a run's data to one rate.
class Throttle {
public:
  /// Zero means no limit.
  explicit Throttle(std::uint64_t bytes_per_second) : rate_(bytes_per_second) {}

  /// Returns when `bytes` more may pass.
  void admit(std::size_t bytes, const Cancel& cancel) {
    if (rate_ == 0) return;
    const std::chrono::duration<double> cost(static_cast<double>(bytes) /
                                             static_cast<double>(rate_));
    std::unique_lock lock(mutex_);
    // A little credit makes up for oversleeping, without allowing a burst after a pause.
    free_at_ = std::max(free_at_, Steady::now() - 20ms) +
               std::chrono::duration_cast<Steady::duration>(cost);
    const auto turn = free_at_;
    lock.unlock();
    cancel.sleep_until(turn);
  }

  [[nodiscard]] std::uint64_t read_ahead() const {
    return rate_ == 0 ? std::numeric_limits<std::uint64_t>::max() : std::max(rate_ / 2, 256 * kKiB);
  }

private:
  const std::uint64_t rate_;
  std::mutex mutex_;
  Steady::time_point free_at_;
};

}  // namespace stage
