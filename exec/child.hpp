#pragma once

#include <map>
#include <mutex>
#include <set>

#include "base/platform/processes.hpp"
#include "base/process.hpp"
#include "exec/allocation.hpp"

namespace stage::exec {

/// USR1 and USR2 tell a job that its end is near. The others ask it to end.
bool is_a_hint(int signal);

/// The user's command, on our own streams. It may be a shell that runs the real program and would
/// die of a signal without passing it on, so signals go to what such a shell has started.
class Child {
public:
  Child(Process process, const Allocation& allocation)
      : process_(std::move(process)), allocation_(allocation) {}

  /// From any thread. One that a terminal sent has reached it already.
  void pass_on(int signal, bool is_from_a_terminal);
  /// Notes which programs those are, as the scheduler may end their shell before we can look.
  void find_programs();
  /// Once it has ended. After a signal, that includes the programs that outlive their shell.
  std::optional<int> exit_code();

private:
  Process process_;
  const Allocation& allocation_;
  std::mutex mutex_;
  /// Each with its process_birth().
  std::map<int, std::string> programs_;
  std::optional<int> exit_code_;
  Steady::time_point ended_at_;
  std::set<int> signals_;  ///< Those that have come.
};

}  // namespace stage::exec
