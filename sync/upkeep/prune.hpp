#pragma once

#include "sync/state/folder_lock.hpp"
#include "sync/store/reading.hpp"
#include "sync/upkeep/retention.hpp"
#include "sync/upkeep/standing.hpp"

namespace stage::backup {

struct PruneRequest {
  BackupFolder backup;
  Retention retention;
  bool dry_run = false;
  std::uint64_t bytes_per_second = 0;
  bool permanent = false;            ///< Nothing goes to a trash.
  bool compresses_versions = false;  ///< See compress_versions().
  /// The backup's lock, if the caller holds it.
  FolderLock* held_lock = nullptr;
};

struct PruneResult {
  std::uint64_t snapshots_kept = 0;
  std::uint64_t snapshots_removed = 0;
  std::uint64_t versions_removed = 0;
  std::uint64_t packs_rewritten = 0;
  /// What rewriting packs would free, had there been the backup key.
  std::uint64_t bytes_behind_the_key = 0;
  std::uint64_t bytes_freed = 0;
  std::uint64_t files_retired = 0;
  bool has_a_standing_loss = false;
  std::optional<Standing> standing;
};

Status prune(const PruneRequest& request, PruneResult& result, Observer& observer,
             const Cancel& cancel);

}  // namespace stage::backup
