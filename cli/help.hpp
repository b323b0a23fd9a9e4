#pragma once

#include "cli/command.hpp"

// Help text, wrapped for 80 columns.
namespace stage::cli {

std::string overview(const std::vector<Syntax>& commands);
std::string command_help(const Syntax& command, const std::vector<Flag>& common_flags);

}  // namespace stage::cli
