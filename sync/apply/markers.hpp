#pragma once

#include "sync/plan/run.hpp"

namespace stage {

/// Sends the files that say that their folder is complete, each only if it is.
Status send_markers(Run& run);

}  // namespace stage
