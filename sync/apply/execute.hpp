#pragma once

#include "sync/plan/run.hpp"

namespace stage {

/// Carries the plan out, one kind of change after another.
Status execute(Run& run);

}  // namespace stage
