#pragma once

#include "sync/plan/run.hpp"

// Where no ledger says so, a destination may still show that it is a copy of the source: most of
// its files are like the source's.
namespace stage {

/// Whether refuse_spills() may yet refuse this pair.
bool may_spill(const Run& run, const Pair& pair);

/// Fails as `guard` if a source would be mixed into a folder that holds something else.
Status refuse_spills(const Run& run);

/// In such a copy, lets the user's own older files be replaced.
void heed_evident_copies(Run& run);

/// Once the other files have arrived, any folder looks like a copy. So the ledger notes the files
/// that were in conflict before that.
void record_strangers(const Run& run);

}  // namespace stage
