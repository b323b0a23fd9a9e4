#pragma once

#include "places/places.hpp"

namespace stage {

bool has_wildcards(const Place& place);

/// What a shell there would make of `*`, `?`, `[...]` and `{a,b}`, in order. Empty if the place
/// exists as it is written, or nothing matches.
Result<std::vector<Place>> expand_wildcards(const Place& place, Places& places);

}  // namespace stage
