#include "exec/child.hpp"

#include <algorithm>
#include <csignal>

#include "base/machine.hpp"
#include "base/platform/processes.hpp"

namespace stage::exec {
namespace {

bool is_alive(const std::pair<const int, std::string>& program) {
  return process_birth(program.first) == program.second;
}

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
  // A shell that is dying shows none, so those that it had are forgotten only once they have ended.
  std::erase_if(programs_, std::not_fn(is_alive));
  for (const int pid : receivers.programs) {
    if (const auto birth = process_birth(pid); birth && pid != process_.pid())
      programs_[pid] = *birth;
  }
}

void Child::pass_on(int signal, bool is_from_a_terminal) {
  find_programs();
  const std::lock_guard lock(mutex_);
  signals_.insert(signal);
  if (is_from_a_terminal) return;
  Receivers receivers;
  if (!exit_code_ && !process_.has_ended()) {
    receivers.add(process_.pid(), signal);
  } else {
    for (const auto& program : programs_) {
      if (is_alive(program)) receivers.programs.push_back(program.first);
    }
  }
  // The others would die of it, and `tee` would take the trainer along.
  const auto is_deaf = [signal](int pid) { return !catches(pid, signal); };
  if (!std::ranges::all_of(receivers.programs, is_deaf)) std::erase_if(receivers.programs, is_deaf);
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
  if (!exit_code_ && process_.has_ended()) {
    exit_code_ = process_.wait();
    ended_at_ = Steady::now();
  }
  const int signal = exit_code_.value_or(0) - 128;
  const auto is_handling_it = [signal](const auto& program) {
    return is_alive(program) && catches(program.first, signal);
  };
  if (signal <= 0 || signal >= NSIG || std::ranges::none_of(programs_, is_handling_it))
    return exit_code_;
  // A signal that was sent to all of us may have reached the shell first.
  return signals_.contains(signal) || Steady::now() - ended_at_ < 1s ? std::nullopt : exit_code_;
}

}  // namespace stage::exec
