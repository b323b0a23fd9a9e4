#pragma once

#include <string>

namespace stage {

/// Empty if the variable is not set.
std::string environment(const char* name);

std::string host_name();
/// As `uname -sm` prints it: Linux x86_64.
std::string system_name();
std::string user_name();
/// As the system has it, whatever HOME says.
std::string account_home();
/// HOME, or else the account's.
std::string home_folder();
std::string xdg_folder(const char* variable, const std::string& under_home);

}  // namespace stage
