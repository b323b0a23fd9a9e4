#pragma once

#include <optional>
#include <string>

namespace stage {

/// Empty if the variable is not set.
std::string environment(const char* name);

std::string host_name();
std::string user_name();
/// As the system has it, whatever HOME says.
std::string account_home();
/// HOME, or else the account's.
std::string home_folder();
std::string xdg_folder(const char* variable, const std::string& under_home);

/// Tells a process from a later one with the same pid; "" where the system does not say.
/// Nothing if the process has ended.
std::optional<std::string> process_birth(int pid);

}  // namespace stage
