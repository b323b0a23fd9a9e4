#pragma once

#include <optional>
#include <string>
#include <vector>

// What the system shows of processes. Where it hides one, that looks like a plain program.
namespace stage {

/// Tells a process from a later one with the same pid; "" where the system does not say.
/// Nothing if the process has ended.
std::optional<std::string> process_birth(int pid);

/// Equal for two processes only if they see the same pids. A host name does not show that: two
/// machines can both be "ubuntu", and a container has pids of its own. Empty if unknown.
std::string pid_space();

std::string name_of_program(int pid);
bool catches(int pid, int signal);
/// Whether it is a shell that would neither handle `signal` nor pass it on.
bool is_a_deaf_shell(int pid, int signal);
std::vector<int> children_of(int pid);

/// True also where that cannot be seen.
bool cron_may_be_running();

}  // namespace stage
