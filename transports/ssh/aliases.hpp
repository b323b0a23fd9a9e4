#pragma once

#include <string>
#include <vector>

namespace stage::ssh {

/// The names on the Host lines of `config_file`, or of the usual files if it is empty, and of what
/// they include. `ssh` cannot list them. Patterns and unreadable files are passed over.
std::vector<std::string> host_aliases(const std::string& config_file);

}  // namespace stage::ssh
