#include "cli/signals.hpp"

#include <unistd.h>

#include <csignal>
#include <mutex>

#include "base/exit_code.hpp"
#include "base/files.hpp"
#include "base/platform/signals.hpp"
#include "jobs/supervised.hpp"

namespace stage::cli {
namespace {

std::atomic<Millis> time_to_stop{900ms};
std::atomic<bool> ignores_user_signals = false;
std::mutex diversion_mutex;
SignalDiversion::Handler diverted_to;

bool is_ignored(int signal) {
  struct sigaction action {};
  ::sigaction(signal, nullptr, &action);
  return action.sa_handler == SIG_IGN;
}

void die_of(int signal) {
  sigset_t one;
  sigemptyset(&one);
  sigaddset(&one, signal);
  ::pthread_sigmask(SIG_UNBLOCK, &one, nullptr);
  ::raise(signal);
}

void wait_for_a_signal_to_stop(const sigset_t& signals) {
  for (;;) {
    const auto [signal, is_from_a_terminal] = next_signal(signals);
    const std::lock_guard lock(diversion_mutex);
    if (diverted_to) {
      diverted_to(signal, is_from_a_terminal);
    } else if (signal != SIGUSR1 && signal != SIGUSR2) {
      return;
    } else if (!ignores_user_signals) {
      die_of(signal);
    }
  }
}

}  // namespace

void allow_time_to_stop(Millis grace) { time_to_stop = grace; }

void ignore_user_signals() { ignores_user_signals = true; }

SignalDiversion::SignalDiversion(Handler handle) {
  const std::lock_guard lock(diversion_mutex);
  diverted_to = std::move(handle);
}

SignalDiversion::~SignalDiversion() {
  const std::lock_guard lock(diversion_mutex);
  diverted_to = {};
}

const Cancel& watch_signals() {
  static Cancel interrupted;
  if (jobs::accept_supervision()) allow_time_to_stop(jobs::kSupervisedGrace);
  // Ignored, these two show as a write that fails.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);

  sigset_t signals;
  sigemptyset(&signals);
  for (const int signal : {SIGINT, SIGTERM, SIGUSR1, SIGUSR2}) sigaddset(&signals, signal);
  if (!is_ignored(SIGHUP)) sigaddset(&signals, SIGHUP);
  ::pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  std::thread([signals] {
    wait_for_a_signal_to_stop(signals);
    interrupted.request();
    // A call stuck in a name lookup or a dead mount cannot be cancelled. Being killed is safe.
    std::this_thread::sleep_for(time_to_stop.load());
    (void)write_all(STDERR_FILENO, "\nstage: interrupted; rerun to continue\n");
    ::_exit(static_cast<int>(ExitCode::interrupted));
  }).detach();
  return interrupted;
}

}  // namespace stage::cli
