#pragma once

#include "cli/context.hpp"

// Prints what places/typos.hpp finds.
namespace stage::cli {

void note_forgotten_colon(const Place& source, const Place& destination, Context& context);
/// Only for a person who is watching.
void note_new_parent(Transport& transport, const Place& place, const Resolved& root,
                     Context& context);
void note_possible_namesake(const Resolved& root, Console& console);

}  // namespace stage::cli
