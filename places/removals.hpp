#pragma once

#include "places/places.hpp"
#include "sync/removal/remove.hpp"

namespace stage {

/// What `rm` was given in one place.
struct NamedForRemoval {
  Transport* place = nullptr;
  std::vector<Doomed> names;
};

struct RemovalRules {
  bool takes_folders = false;
  /// The user's own top folder in scratch or a project may be named.
  bool takes_area_tops = false;
};

/// Expands wildcards and looks each name up. A link stands for itself, unless a slash follows it.
/// Fails as `guard` for a root, a home and what lies above one.
Result<std::vector<NamedForRemoval>> look_up_for_removal(const std::vector<std::string>& typed,
                                                         RemovalRules rules, Places& places);

}  // namespace stage
