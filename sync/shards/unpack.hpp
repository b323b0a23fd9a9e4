#pragma once

#include "sync/sync.hpp"

namespace stage {

/// Copies from the shards at the mapping's source, as if they were the folder that they hold.
Status unpack_shards(const SyncRequest& request, const Mapping& mapping, Observer& observer,
                     const Cancel& cancel);

}  // namespace stage
