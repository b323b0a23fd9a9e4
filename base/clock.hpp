#pragma once

#include <chrono>
#include <compare>
#include <cstdint>

namespace stage {

using Steady = std::chrono::steady_clock;
using Millis = std::chrono::milliseconds;
using namespace std::chrono_literals;

/// A file's time. Nanoseconds alone would not reach every year that file systems hold.
struct Time {
  std::int64_t seconds = 0;
  std::int32_t nanos = 0;

  auto operator<=>(const Time&) const = default;
};

inline Time wall_clock() {
  const auto now = std::chrono::system_clock::now().time_since_epoch();
  const auto seconds = std::chrono::floor<std::chrono::seconds>(now);
  return {seconds.count(),
          static_cast<std::int32_t>(std::chrono::nanoseconds(now - seconds).count())};
}

inline double seconds_since(Steady::time_point start) {
  return std::chrono::duration<double>(Steady::now() - start).count();
}

}  // namespace stage
