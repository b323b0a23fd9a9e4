#pragma once

#include <algorithm>
#include <atomic>
#include <thread>

#include "base/clock.hpp"

namespace stage {

/// How long any wait may go without looking at its Cancel.
constexpr Millis kCancelPoll{50};

/// A request to stop, which also reaches every Cancel made under this one.
class Cancel {
public:
  Cancel() = default;
  explicit Cancel(const Cancel* parent) : parent_(parent) {}

  void request() { requested_ = true; }
  [[nodiscard]] bool requested() const {
    return requested_ || (parent_ != nullptr && parent_->requested());
  }

  /// False if cancelled first.
  bool sleep_until(Steady::time_point deadline) const;

private:
  const Cancel* parent_ = nullptr;
  std::atomic<bool> requested_ = false;
};

}  // namespace stage
