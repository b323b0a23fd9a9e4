#pragma once

#include "cli/context.hpp"
#include "cli/syntax/filter_flags.hpp"

// Prints what places/typos.hpp finds.
namespace stage::cli {

void note_forgotten_colon(const Place& source, const Place& destination, Context& context);
/// Only for a person who is watching.
void note_new_parent(Transport& transport, const Place& place, const Resolved& root,
                     Context& context);
void note_possible_namesake(const Resolved& root, Console& console);

/// So that it is neither taken for a flag, nor for a host.
std::string as_operand(const Place& place);
/// For a message: the command that packs what `filter` takes of `source` into shards.
std::string packing_line(const Place& source, const Place& destination, FilterFlags filter,
                         CommonFlags common);

}  // namespace stage::cli
