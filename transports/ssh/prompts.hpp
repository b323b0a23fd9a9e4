#pragma once

#include <string>

#include "base/cancel.hpp"
#include "base/result.hpp"

// Asking the user, by the rules of `ssh`. With nobody to ask, these fail as `login`.
namespace stage::ssh {

/// Whether the terminal shows what is typed.
enum class Echo { off, on };

/// On the terminal, or through SSH_ASKPASS.
Result<std::string> ask_user(const std::string& prompt, Echo echo, const Cancel& cancel);

/// On the terminal only.
Result<std::string> ask_terminal(const std::string& prompt, Echo echo, const Cancel& cancel);

/// Without the newline. Fails as `login` if the input ends first.
Result<std::string> read_line(int fd, const Cancel& cancel);

/// Shows a line on the terminal, if there is one.
void tell_terminal(const std::string& text);

}  // namespace stage::ssh
