#pragma once

#include <toml++/toml.h>

#include "base/result.hpp"

namespace stage {

/// Fails as `usage`, with the line.
Result<toml::table> parse_toml(std::string_view text);

}  // namespace stage
