#pragma once

#include "sync/plan/run.hpp"

namespace stage {

/// Gives files that have the right content their mode and time.
Status fix_metadata(Run& run);

}  // namespace stage
