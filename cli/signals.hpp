#pragma once

#include <functional>

#include "base/cancel.hpp"

namespace stage::cli {

/// Turns Ctrl-C, SIGTERM and SIGHUP into a request to stop. Call before any thread is started.
const Cancel& watch_signals();
/// How long stopping may take before the process ends as it is.
void allow_time_to_stop(Millis grace);
/// Otherwise USR1 and USR2 end the process, as they do any other.
void ignore_user_signals();

/// While this exists, all five signals go to `handle`, on another thread, and stop nothing.
class SignalDiversion {
public:
  using Handler = std::function<void(int signal, bool is_from_a_terminal)>;
  explicit SignalDiversion(Handler handle);
  SignalDiversion(const SignalDiversion&) = delete;
  ~SignalDiversion();
};

}  // namespace stage::cli
