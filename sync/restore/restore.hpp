#pragma once

#include "sync/backup/with_store.hpp"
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
};

/// `snapshot` is set as soon as one has been chosen.
Status restore(RestoreRequest request, std::optional<std::int64_t>& snapshot, Observer& observer,
               const Cancel& cancel);

}  // namespace stage::backup
