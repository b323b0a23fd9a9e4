#pragma once

#include "sync/plan/run.hpp"

namespace stage {

/// Lists both sides and fills the plan.
Status scan(Run& run);

}  // namespace stage
