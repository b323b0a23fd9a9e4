#include "transports/http/backoff.hpp"

#include <random>

namespace stage::http {
namespace {

constexpr int kMostDoublings = 5;
constexpr int kFewestWaits = 4;
/// Drive takes about three writes a second.
constexpr Steady::duration kFirstInterval = 300ms;
constexpr Steady::duration kLongestInterval = 1s;
constexpr Steady::duration kNegligible = 10ms;

}  // namespace

Millis jitter(Millis most) {
  std::random_device source;
  return Millis(std::uniform_int_distribution<Millis::rep>(0, most.count())(source));
}

bool Backoff::wait(const Cancel& cancel) {
  if (waits_ == 0) first_failure_ = Steady::now();
  if (waits_ >= kFewestWaits && Steady::now() - first_failure_ >= patience_) return false;
  const Millis delay = first_ * (1 << std::min(waits_++, kMostDoublings)) + jitter(first_);
  return cancel.sleep_until(Steady::now() + delay);
}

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
  interval_ = std::clamp(interval_ * 5 / 4, kFirstInterval, kLongestInterval);
}

void Pacer::speed_up() {
  const std::lock_guard lock(mutex_);
  interval_ = interval_ < kNegligible ? 0s : interval_ * 49 / 50;
}

}  // namespace stage::http
