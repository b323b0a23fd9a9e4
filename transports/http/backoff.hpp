#pragma once

#include <mutex>

#include "base/cancel.hpp"

namespace stage::http {

/// Up to `most`, evenly.
Millis jitter(Millis most);

/// The waits between tries of one request. With the usual timeout of 30 s they double from 1 s up
/// to 32 s, and end after two minutes.
class Backoff {
public:
  explicit Backoff(Millis timeout) : first_(timeout / 30), patience_(timeout * 4) {}

  /// False if it is time to give up, or if cancelled.
  bool wait(const Cancel& cancel);
  [[nodiscard]] int waits() const { return waits_; }
  void start_over() { *this = Backoff(patience_ / 4); }

private:
  Millis first_;
  Millis patience_;
  Steady::time_point first_failure_;
  int waits_ = 0;
};

/// Spaces requests out once Drive has said that they come too fast, and speeds up again while it
/// does not. Without this, dozens of workers would each find the limit by themselves.
class Pacer {
public:
  /// Gives the turn, for slow_down(). Cut short if cancelled.
  Steady::time_point wait_for_turn(const Cancel& cancel);
  void slow_down(Steady::time_point refused_turn);
  void speed_up();

private:
  std::mutex mutex_;
  Steady::duration interval_{};
  Steady::time_point last_turn_;
  Steady::time_point slowed_at_;
};

}  // namespace stage::http
