#pragma once

#include "base/cancel.hpp"

namespace stage::cli {

/// Turns Ctrl-C, SIGTERM and SIGHUP into a request to stop. Call before any thread is started.
const Cancel& watch_signals();
/// How long stopping may take before the process ends as it is.
void allow_time_to_stop(Millis grace);

/// `stage run` sets this variable for its child, which then takes its time to stop, does not
/// outlive it, and tells a network failure from a refused login by this exit code.
constexpr const char* kSupervised = "STAGE_SUPERVISED";
constexpr int kPassingFailure = 75;
/// Slurm kills 30 s after its SIGTERM.
constexpr Millis kSupervisedGrace{20'000};
bool is_supervised();

}  // namespace stage::cli
