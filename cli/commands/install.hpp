#pragma once

#include "cli/syntax/command.hpp"

namespace stage::cli {

std::unique_ptr<Command> make_install();

}  // namespace stage::cli
