#pragma once

#include "places/kinds/kind.hpp"

namespace stage {

/// Where several claim a host, the last one has it. `access` must outlive them.
std::vector<std::unique_ptr<PlaceKind>> all_place_kinds(const Access& access);

}  // namespace stage
