#pragma once

#include "sync/plan/run.hpp"

namespace stage {

/// What the destination has of a few selected paths. That takes one round trip, where listing the
/// folders on the way takes several for each.
struct LookedUpNames {
  std::optional<Entry> root;
  /// For each folder on the way, those of its names that are selected.
  ByName<Listing> listings;
};

/// Without listings if the folders have to be listed after all.
Result<LookedUpNames> look_up_selection(const Run& run, const Pair& pair);

}  // namespace stage
