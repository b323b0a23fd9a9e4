#pragma once

#include <optional>

#include "base/process.hpp"

namespace stage {

/// While this exists, a Mac does not fall asleep for being idle. Closing its lid still stops it.
class StayingAwake {
public:
  StayingAwake();

private:
  std::optional<Process> keeper_;
};

}  // namespace stage
