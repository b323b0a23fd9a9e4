#pragma once

#include "places/landing.hpp"
#include "places/places.hpp"
#include "sync/sync.hpp"

namespace stage {

/// The mappings whose sources lie in one place.
struct MappingGroup {
  Transport* source = nullptr;
  Transport* destination = nullptr;
  std::vector<Mapping> mappings;
  std::vector<Landing> landings;  ///< One for each mapping.
};

struct LookedUp {
  std::vector<MappingGroup> groups;
  /// Sources that are missing or cannot be reached. The run goes on with the others.
  std::vector<Problem> problems;
};

/// Logs in, looks each landing up, and refuses those that could do harm.
Result<LookedUp> look_up_landings(const std::vector<Landing>& landings, const SyncOptions& options,
                                  Places& places);

}  // namespace stage
