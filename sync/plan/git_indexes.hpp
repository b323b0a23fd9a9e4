#pragma once

#include "sync/plan/run.hpp"

namespace stage {

/// `git status` rewrites the index without changing what it says. So an index is compared, and
/// recorded in the ledger, by its essence.
Status compare_git_indexes(Run& run);

}  // namespace stage
