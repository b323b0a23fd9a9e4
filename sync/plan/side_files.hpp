#pragma once

#include "sync/plan/run.hpp"

namespace stage {

/// What lies beside the databases among a pair's named files, and belongs with them.
struct SideFiles {
  Listing source;
  Listing destination;
};

/// Fails as `usage` for a database that has a log and is to get another name.
Result<SideFiles> look_up_side_files(const Run& run, const Pair& pair);

}  // namespace stage
