#pragma once

#include "sync/plan/run.hpp"

namespace stage {

/// A file compared with itself is equal too, and removing it would remove the only copy. So this
/// fails if the mapping's two sides are one folder, by whatever ways they are reached.
Status refuse_moving_onto_itself(const Mapping& mapping, std::string_view writer,
                                 const Endpoints& ends);

/// Lists and reads both sides afresh, so that nothing that a copy believed counts, and removes the
/// source files that are found equal.
Status remove_verified_sources(const Endpoints& ends, const Filter& filter, std::deque<Pair>& pairs,
                               LedgerKeeper& keeper);

}  // namespace stage
