#pragma once

#include "cli/syntax/command.hpp"

namespace stage::cli {

/// stage.1, in roff.
std::string manual_page(const std::vector<Syntax>& commands, const std::vector<Flag>& common_flags);

}  // namespace stage::cli
