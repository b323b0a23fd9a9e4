#pragma once

#include "cli/syntax/command.hpp"

namespace stage::cli {

std::unique_ptr<Command> make_key();

}  // namespace stage::cli
