#include "base/platform/signals.hpp"

#include <unistd.h>

namespace stage {

ArrivedSignal next_signal(const sigset_t& signals) {
#ifdef __APPLE__
  int number = 0;
  while (::sigwait(&signals, &number) != 0) {
  }
  // The sender is not told, but only the terminal's foreground can get a Ctrl-C.
  return {number, number == SIGINT && ::tcgetpgrp(STDIN_FILENO) == ::getpgrp()};
#else
  siginfo_t info{};
  while (::sigwaitinfo(&signals, &info) < 0) {
  }
  return {info.si_signo, info.si_signo == SIGINT && info.si_code != SI_USER};
#endif
}

}  // namespace stage
