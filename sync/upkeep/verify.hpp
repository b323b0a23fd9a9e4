#pragma once

#include "sync/sync.hpp"

namespace stage::backup {

/// Where just one side is a backup, or part of one, it stands for its newest tree, packed files and
/// all. Anything else is compared as it lies.
Status verify(const SyncRequest& request, Observer& observer, const Cancel& cancel);

}  // namespace stage::backup
