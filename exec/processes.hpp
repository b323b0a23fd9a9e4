#pragma once

#include <string>
#include <vector>

// What /proc shows of other processes. Without it, every process looks like a plain program.
namespace stage::exec {

std::string name_of_program(int pid);

/// Whether it is a shell that would neither handle `signal` nor pass it on.
bool is_a_deaf_shell(int pid, int signal);

bool catches(int pid, int signal);

std::vector<int> children_of(int pid);

}  // namespace stage::exec
