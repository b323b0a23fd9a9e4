#pragma once

#include "base/cancel.hpp"

namespace stage::cli {

/// Turns Ctrl-C, SIGTERM and SIGHUP into a request to stop. Call before any thread is started.
const Cancel& watch_signals();
/// How long stopping may take before the process ends as it is.
void allow_time_to_stop(Millis grace);

}  // namespace stage::cli
