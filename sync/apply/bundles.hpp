#pragma once

#include "sync/plan/run.hpp"

namespace stage {

/// Sends the plan's bundles, each in its order.
Status send_bundles(Run& run);

}  // namespace stage
