#pragma once

#include "sync/plan/run.hpp"

namespace stage {

/// Reads the files that the plan is in doubt about, until every step has its verdict.
Status compare_doubtful(Run& run);

}  // namespace stage
