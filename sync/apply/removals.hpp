#pragma once

#include "sync/plan/run.hpp"

namespace stage {

/// Removes our own litter, and whatever is to be replaced by something of another kind.
Status make_way(Run& run);
/// Removes what the source no longer has.
Status remove_extras(Run& run);

}  // namespace stage
