#include "base/platform/children.hpp"

#ifdef __APPLE__
#include <crt_externs.h>
#include <pthread.h>

#include <chrono>
#include <thread>
#else
#include <sys/prctl.h>
#endif

#include <unistd.h>

#include <csignal>

namespace stage {

#ifdef __APPLE__

int start_child(void (*become)(const void*), const void* argument) {
  const pid_t pid = ::fork();
  if (pid == 0) become(argument);
  return pid;
}

char** own_environment() { return *::_NSGetEnviron(); }

void end_with_parent() {
  // The new thread must take no signal that is meant for the one that waits for them.
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  ::pthread_sigmask(SIG_SETMASK, &all, &before);
  std::thread([parent = ::getppid()] {
    while (::getppid() == parent) std::this_thread::sleep_for(std::chrono::seconds(1));
    ::kill(::getpid(), SIGTERM);
  }).detach();
  ::pthread_sigmask(SIG_SETMASK, &before, nullptr);
}

#else

// EL7's posix_spawn can neither start a session nor report a missing program, and fork would copy
// the page tables of a million files.
[[gnu::noinline]] int start_child(void (*become)(const void*), const void* argument) {
  const pid_t pid = ::vfork();
  if (pid == 0) become(argument);
  return pid;
}

char** own_environment() { return environ; }

void end_with_parent() { ::prctl(PR_SET_PDEATHSIG, SIGTERM); }

#endif

}  // namespace stage
