#pragma once

#include "places/places.hpp"

// Places that look mistyped.
namespace stage {

/// The error for a place that is not there. With a `transport` it costs a listing, and names what
/// may have been meant.
Error missing_place(const Result<Resolved>& found, Transport* transport, const Place& place,
                    const Places& places);

// Each of these gives a sentence for the user, if it applies.
/// "narval/data" for "narval:data" makes a local copy that looks just like a success.
std::optional<std::string> forgotten_colon(const Place& source, const Place& destination,
                                           const Places& places);
/// A folder above `root` will be made too. This costs a listing.
std::optional<std::string> new_parent(Transport& transport, const Place& place,
                                      const Resolved& root, const Places& places);
/// A folder will be made at the top of a Drive, where one of its name may be hidden from this
/// login.
std::optional<std::string> possible_namesake(const Resolved& root);

}  // namespace stage
