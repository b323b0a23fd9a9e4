#pragma once

#include <algorithm>

#include "base/cancel.hpp"

namespace stage {

/// Delays between tries, which grow by `factor` from `first` up to `longest`.
struct Backoff {
  Millis first;
  Millis longest;
  int factor = 2;

  /// The delay that follows `earlier` others.
  [[nodiscard]] constexpr Millis delay(std::int64_t earlier) const {
    Millis grown = first;
    for (; earlier > 0 && grown < longest; --earlier) grown *= factor;
    return std::min(grown, longest);
  }
};

}  // namespace stage
