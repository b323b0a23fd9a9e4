#pragma once

#include "sync/plan/run.hpp"

namespace stage {

/// Renames the destination's copies of files that were renamed in the source.
Status rename_moved(Run& run);

}  // namespace stage
