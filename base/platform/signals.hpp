#pragma once

#include <csignal>

namespace stage {

struct ArrivedSignal {
  int number = 0;
  /// Ctrl-C, which the terminal has sent to our children too.
  bool is_from_a_terminal = false;
};

/// Waits for one of `signals`, which every thread must have blocked.
ArrivedSignal next_signal(const sigset_t& signals);

}  // namespace stage
