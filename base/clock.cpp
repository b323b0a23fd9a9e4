// The simulation links its own two in place of these, so nothing else belongs here.
#include "base/cancel.hpp"

namespace stage {

Time wall_clock() {
  const auto now = std::chrono::system_clock::now().time_since_epoch();
  const auto seconds = std::chrono::floor<std::chrono::seconds>(now);
  return {seconds.count(),
          static_cast<std::int32_t>(std::chrono::nanoseconds(now - seconds).count())};
}

bool Cancel::sleep_until(Steady::time_point deadline) const {
  while (!requested() && Steady::now() < deadline) {
    std::this_thread::sleep_until(std::min(deadline, Steady::now() + kCancelPoll));
  }
  return !requested();
}

}  // namespace stage
