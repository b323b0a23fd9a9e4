#pragma once

#include "sync/inside/container.hpp"
#include "sync/removal/remove.hpp"
#include "sync/upkeep/standing.hpp"

namespace stage {

struct SavedRemoval {
  Transport& place;
  std::vector<Doomed> named;
  Container backup;
  bool dry_run = false;
  std::uint64_t bytes_per_second = 0;
};

/// It is right however the run ends.
struct SavedRemovalResult {
  std::optional<std::uint32_t> snapshot;
  std::uint64_t files_retired = 0;
  std::optional<backup::Standing> standing;
};

/// Removes the files that the backup has just been read to hold, names the rest, and retires in the
/// backup those that went from its source.
Status remove_saved(const SavedRemoval& request, SavedRemovalResult& result, Observer& observer,
                    const Cancel& cancel);

}  // namespace stage
