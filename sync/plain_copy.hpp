#pragma once

#include "sync/sync.hpp"

namespace stage {

/// Copies each file to its own name at the destination. With `move`, it then removes the sources.
Status copy_plainly(const SyncRequest& request, Observer& observer, const Cancel& cancel);

}  // namespace stage
