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

Time wall_clock();

inline double seconds_since(Steady::time_point start) {
  return std::chrono::duration<double>(Steady::now() - start).count();
}

}  // namespace stage
