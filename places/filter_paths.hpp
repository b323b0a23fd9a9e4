#pragma once

#include "places/mappings.hpp"

namespace stage {

/// Lets a pattern that is typed as a path into a source, such as "proj/data" for the source "proj",
/// also mean that path. Of several sources, one that is itself excluded in this way is taken out.
void heed_paths_in_patterns(Filter& filter, LookedUp& found);

/// The filter's flags as they apply in the folder that was typed as `place`, and is really at
/// `real`.
IgnoreRules flags_within(const Filter& filter, const Place& place, const std::string& real);

/// Makes those of --files-from relative to the source, whose real path is `real`.
Status heed_absolute_selections(Filter& filter, Transport& place, const std::string& real,
                                const Cancel& cancel);

}  // namespace stage
