#pragma once

#include "base/cancel.hpp"

namespace stage::http {

/// Up to `most`, evenly.
Millis jitter(Millis most);

/// The waits between tries of one request. With a timeout of 30 s they double from 1 s up to 32 s,
/// and end after two minutes.
class Retries {
public:
  explicit Retries(Millis timeout) : timeout_(timeout) {}

  /// False if it is time to give up, or if cancelled.
  bool wait(const Cancel& cancel);
  [[nodiscard]] int waits() const { return waits_; }
  void start_over() { waits_ = 0; }

private:
  Millis timeout_;
  Steady::time_point first_failure_;
  int waits_ = 0;
};

}  // namespace stage::http
