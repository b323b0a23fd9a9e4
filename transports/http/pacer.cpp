#include "transports/http/pacer.hpp"

#include <algorithm>

namespace stage::http {
namespace {

constexpr Steady::duration kLongestInterval = 1s;
constexpr Steady::duration kNegligible = 10ms;

}  // namespace

Steady::time_point Pacer::wait_for_turn(const Cancel& cancel) {
  std::unique_lock lock(mutex_);
  // No turn is booked ahead, so a change of pace counts for those who are waiting too.
  while (Steady::now() < last_turn_ + interval_ && !cancel.requested()) {
    const auto next = last_turn_ + interval_;
    lock.unlock();
    cancel.sleep_until(next);
    lock.lock();
  }
  return last_turn_ = Steady::now();
}

void Pacer::slow_down(Steady::time_point refused_turn) {
  const std::lock_guard lock(mutex_);
  // Those that were already on their way say nothing of the new pace.
  if (refused_turn < slowed_at_) return;
  slowed_at_ = Steady::now();
  interval_ = std::max(first_interval_, std::min(interval_ * 5 / 4, kLongestInterval));
}

void Pacer::speed_up() {
  const std::lock_guard lock(mutex_);
  interval_ = interval_ < kNegligible ? 0s : interval_ * 49 / 50;
}

}  // namespace stage::http
