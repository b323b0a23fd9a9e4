#pragma once

#include "places/mappings.hpp"
#include "sync/state/record.hpp"

namespace stage {

bool has_wildcards(const Place& place);

/// What listings show, and a look at each match would not.
struct Sightings {
  std::map<std::pair<const Transport*, std::string>, Stamp> stamps;  ///< By real path.
  ByName<Error> partial_folders;                                     ///< More may match in these.

  void add_to(LookedUp& found) const;
};

/// What a shell there would make of `*`, `?`, `[...]` and `{a,b}`, in order. Empty if the place
/// exists as it is written, or nothing matches.
Result<std::vector<Place>> expand_wildcards(const Place& place, Places& places, Sightings& seen);

}  // namespace stage
