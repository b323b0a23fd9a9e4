#pragma once

namespace stage {

/// Fits this process to the system's limits on threads and open files. `out_of_threads` is called
/// when no more can be started, and must not return. Call it before any thread starts.
void fit_to_limits(void (*out_of_threads)());

}  // namespace stage
