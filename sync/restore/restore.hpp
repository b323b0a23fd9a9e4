#pragma once

#include "sync/restore/wanted.hpp"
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
  FateRules fates;
};

/// It is right however the run ends.
struct RestoreResult {
  std::optional<std::int64_t> snapshot;
  std::string source;  ///< The one that this snapshot was made of.
  std::uint64_t left_as_retired = 0;
  Differences differences;
};

Status restore(RestoreRequest request, RestoreResult& result, Observer& observer,
               const Cancel& cancel);

}  // namespace stage::backup
