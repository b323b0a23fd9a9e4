#pragma once

#include "cli/context.hpp"

// Finding typed places, and pointing out those that look like slips.
namespace stage::cli {

/// Fails as `usage` if it does not exist and `must_exist`.
Result<Resolved> look_up(Transport& transport, const Place& place, bool must_exist,
                         const Context& context);
/// The same, for a place that was resolved along with others. With a `transport`, a failure costs
/// a listing, and names what may have been meant.
Result<Resolved> checked_lookup(Result<Resolved> found, Transport* transport, const Place& place,
                                bool must_exist, const Context& context);

/// "narval/data" for "narval:data" makes a local copy that looks just like a success.
void note_forgotten_colon(const Place& source, const Place& destination, Context& context);
/// Tells a person who is watching that a folder above `root` will be made too.
void note_new_parent(Transport& transport, const Place& place, const Resolved& root,
                     Context& context);
/// Before a folder is made at the top of a Drive where one of its name may be hidden from us.
void note_possible_namesake(const Resolved& root, Console& console);

}  // namespace stage::cli
