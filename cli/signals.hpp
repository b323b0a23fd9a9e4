#pragma once

#include "base/cancel.hpp"

namespace stage::cli {

/// Turns Ctrl-C, SIGTERM and SIGHUP into a request to stop. Call before any thread is started.
const Cancel& watch_signals();

}  // namespace stage::cli
