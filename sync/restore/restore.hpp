#pragma once

#include "sync/restore/choose.hpp"
#include "sync/sync.hpp"

namespace stage::backup {

struct RestoreRequest {
  BackupFolder backup;
  Transport& destination;
  Resolved to;
  Choice choice;
  /// Without `rules.overwrite`, only what is missing comes back.
  SyncOptions options;
  State state;
  /// How many items are planned at once, which is what bounds the memory.
  std::size_t slice_size = 60'000;
};

/// `snapshot` is set as soon as one has been chosen.
Status restore(RestoreRequest request, std::optional<std::int64_t>& snapshot, Observer& observer,
               const Cancel& cancel);

}  // namespace stage::backup
