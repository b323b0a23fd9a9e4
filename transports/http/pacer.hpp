#pragma once

#include <mutex>

#include "base/cancel.hpp"

namespace stage::http {

/// Spaces requests out once a server has said that they come too fast, and speeds up again while it
/// does not. Without this, dozens of workers would each find the limit by themselves.
class Pacer {
public:
  /// The first refusal spaces requests by `first_interval`.
  explicit Pacer(Millis first_interval) : first_interval_(first_interval) {}

  /// Gives the turn, for slow_down(). Cut short if cancelled.
  Steady::time_point wait_for_turn(const Cancel& cancel);
  void slow_down(Steady::time_point refused_turn);
  void speed_up();

private:
  const Steady::duration first_interval_;
  std::mutex mutex_;
  Steady::duration interval_{};
  Steady::time_point last_turn_;
  Steady::time_point slowed_at_;
};

}  // namespace stage::http
