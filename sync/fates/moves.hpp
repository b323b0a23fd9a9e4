#pragma once

#include "sync/fates/shift.hpp"

namespace stage::backup {

/// All that went, in the tree's order. One is marked as moved if a new name has its content and its
/// time, one for one.
Spool<Departure> find_moves(Cursor<Shift> shifts);

/// What a file keeps when it is moved, and that shows without reading it.
Digest looks_of(const Stamp& stamp);

}  // namespace stage::backup
