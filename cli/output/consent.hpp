#pragma once

#include "cli/context.hpp"

namespace stage::cli {

/// Whether standard input is a terminal.
bool can_ask();
/// Only "y" and "yes" agree. `question` has no question mark.
Result<bool> ask_yes_or_no(const std::string& question, Context& context);

}  // namespace stage::cli
