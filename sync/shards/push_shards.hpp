#pragma once

#include "sync/sync.hpp"

namespace stage {

/// Brings the shards at the mapping's destination up to date with its source, a folder.
Status push_shards(const SyncRequest& request, const Mapping& mapping, Observer& observer,
                   const Cancel& cancel);

}  // namespace stage
