#pragma once

#include "sync/plan/run.hpp"

namespace stage {

/// Reports conflicts and what needs nothing. Returns with only the work left to do.
void review(Run& run);

/// Reports the plan as a dry run or a verification.
void preview(Run& run);

}  // namespace stage
