#pragma once

#include "sync/plan/run.hpp"

namespace stage {

/// Before anything is replaced or renamed, as that may be what they are copied from.
Status copy_duplicates(Run& run);
Status send_files(Run& run);
/// With `as_a_phase`, the observer is told that copying begins.
Status send_steps(Run& run, std::vector<Step*> files, bool as_a_phase);

}  // namespace stage
