#pragma once

#include "sync/plan/run.hpp"

namespace stage {

/// Refuses a plan whose deletions look like an accident.
Status guard_deletions(const Run& run);

}  // namespace stage
