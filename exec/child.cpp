#include "exec/child.hpp"

#include <algorithm>
#include <csignal>

#include "base/machine.hpp"
#include "exec/processes.hpp"

namespace stage::exec {
namespace {

/// Who is to get a signal for the sake of a process: `programs`, and the `shells` between.
struct Receivers {
  std::vector<int> programs;
  std::vector<int> shells;

  void add(int pid, int signal) {
    const auto children = is_a_deaf_shell(pid, signal) ? children_of(pid) : std::vector<int>();
    (children.empty() ? programs : shells).push_back(pid);
    for (const int child : children) add(child, signal);
  }
};

}  // namespace

bool is_a_hint(int signal) { return signal == SIGUSR1 || signal == SIGUSR2; }

void Child::find_programs() {
  const std::lock_guard lock(mutex_);
  if (exit_code_) return;
  Receivers receivers;
  receivers.add(process_.pid(), SIGTERM);
  // If the shell has just died, those that it had are all that we shall know.
  if (process_.has_ended()) return;
  programs_.clear();
  for (const int pid : receivers.programs) {
    if (const auto birth = process_birth(pid); birth && pid != process_.pid())
      programs_[pid] = *birth;
  }
}

void Child::pass_on(int signal, bool is_from_a_terminal) {
  find_programs();
  if (is_from_a_terminal) return;
  const std::lock_guard lock(mutex_);
  Receivers receivers;
  if (!exit_code_ && !process_.has_ended()) {
    receivers.add(process_.pid(), signal);
  } else {
    for (const auto& [pid, birth] : programs_) {
      if (process_birth(pid) == birth) receivers.programs.push_back(pid);
    }
  }
  // A shell that is asked to end must not go on to its next line.
  if (!is_a_hint(signal)) {
    for (const int pid : receivers.shells) ::kill(pid, signal);
  }
  for (const int pid : receivers.programs) {
    const bool is_srun = allocation_.exists() && name_of_program(pid) == "srun";
    if (!is_srun || signal != SIGTERM || !allocation_.ask_steps_to_end()) ::kill(pid, signal);
  }
}

std::optional<int> Child::exit_code() {
  const std::lock_guard lock(mutex_);
  if (!exit_code_ && process_.has_ended()) exit_code_ = process_.wait();
  const bool died_of_a_signal = exit_code_ > 128 && exit_code_ != 128 + SIGKILL;
  const auto is_alive = [](const auto& program) {
    return process_birth(program.first) == program.second;
  };
  return died_of_a_signal && std::ranges::any_of(programs_, is_alive) ? std::nullopt : exit_code_;
}

}  // namespace stage::exec
