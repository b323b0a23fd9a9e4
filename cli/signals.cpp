#include "cli/signals.hpp"

#include <unistd.h>

#include <csignal>

#include "base/exit_code.hpp"
#include "base/files.hpp"
#include "jobs/supervised.hpp"

namespace stage::cli {
namespace {

std::atomic<Millis> time_to_stop{900ms};

bool is_ignored(int signal) {
  struct sigaction action {};
  ::sigaction(signal, nullptr, &action);
  return action.sa_handler == SIG_IGN;
}

}  // namespace

void allow_time_to_stop(Millis grace) { time_to_stop = grace; }

const Cancel& watch_signals() {
  static Cancel interrupted;
  if (jobs::accept_supervision()) allow_time_to_stop(jobs::kSupervisedGrace);
  // Ignored, these two show as a write that fails.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);

  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGINT);
  sigaddset(&signals, SIGTERM);
  if (!is_ignored(SIGHUP)) sigaddset(&signals, SIGHUP);
  ::pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  std::thread([signals] {
    int signal = 0;
    ::sigwait(&signals, &signal);
    interrupted.request();
    // A call stuck in a name lookup or a dead mount cannot be cancelled. Being killed is safe.
    std::this_thread::sleep_for(time_to_stop.load());
    (void)write_all(STDERR_FILENO, "\nstage: interrupted; rerun to continue\n");
    ::_exit(static_cast<int>(ExitCode::interrupted));
  }).detach();
  return interrupted;
}

}  // namespace stage::cli
