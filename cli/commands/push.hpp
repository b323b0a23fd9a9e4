#pragma once

#include "cli/syntax/command.hpp"

namespace stage::cli {

std::unique_ptr<Command> make_push();
std::unique_ptr<Command> make_pull();

}  // namespace stage::cli
