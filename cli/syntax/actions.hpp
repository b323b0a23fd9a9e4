#pragma once

#include "cli/syntax/command.hpp"

namespace stage::cli {

/// Fails as `usage` unless `typed` is one of the command's actions.
Status require_action(const Syntax& syntax, const std::string& typed);

}  // namespace stage::cli
