#pragma once

#include <span>

#include "sync/options.hpp"
#include "sync/state/ledger_keeper.hpp"

// The engine's front door: scan both sides, plan, carry the plan out, record it.
namespace stage {

/// One source and the name of its copy. The source exists.
struct Mapping {
  Resolved source;
  Resolved destination;
  std::string label;  ///< What its paths start with in reports.
  /// If set, the destination must be new, empty or a copy of this source, or the run ends with
  /// this.
  std::optional<Error> unless_its_copy;
};

struct SyncRequest {
  Transport& source;
  Transport& destination;
  std::vector<Mapping> mappings;
  const SyncOptions& options;
  State state;
};

/// Sources that share a folder would overwrite, or delete, each other's files.
Status refuse_nested_destinations(std::span<const Mapping> mappings);

/// Succeeds if the run reached its end. Files that failed on the way go to the observer.
Status synchronize(const SyncRequest& request, Observer& observer, const Cancel& cancel);

}  // namespace stage
