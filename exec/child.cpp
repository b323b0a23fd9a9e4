#include "exec/child.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <csignal>
#include <filesystem>

#include "base/machine.hpp"
#include "base/text.hpp"
#include "base/units.hpp"

namespace stage::exec {
namespace {

/// Empty where there is no /proc.
std::string about_process(int pid, std::string_view file) {
  const auto text = read_file(fmt::format("/proc/{}/{}", pid, file), 64 * kKiB);
  return text ? std::string(trimmed(*text)) : "";
}

std::string name_of_program(int pid) {
  std::error_code unknown;
  return std::filesystem::read_symlink(fmt::format("/proc/{}/exe", pid), unknown).filename();
}

bool catches(int pid, int signal) {
  constexpr std::string_view kLabel = "SigCgt:";
  const std::string status = about_process(pid, "status");
  for (const std::string_view line : split(status, '\n')) {
    if (!line.starts_with(kLabel)) continue;
    const auto caught = parse_integer<std::uint64_t>(trimmed(line.substr(kLabel.size())), 16);
    return ((caught.value_or(0) >> (signal - 1)) & 1) != 0;
  }
  return false;
}

/// Who is to get `signal` for the sake of the process `pid`: `programs`, and the `shells` between.
struct Receivers {
  std::vector<int> programs;
  std::vector<int> shells;

  void add(int pid, int signal) {
    const bool is_a_shell = is_among(name_of_program(pid), "sh bash dash ksh zsh");
    // A shell catches INT to wait for its program, which it takes to have got one too.
    const std::string children = is_a_shell && (signal == SIGINT || !catches(pid, signal))
                                     ? about_process(pid, fmt::format("task/{}/children", pid))
                                     : "";
    if (children.empty()) return programs.push_back(pid);
    shells.push_back(pid);
    for (const std::string_view child : split(children, ' ')) {
      if (const auto number = parse_integer<int>(child)) add(*number, signal);
    }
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
