#pragma once

#include "cli/syntax/command.hpp"

namespace stage::cli {

/// Only its help, and the answer to a line that is not for the server. main() starts that.
std::unique_ptr<Command> make_serve();

}  // namespace stage::cli
