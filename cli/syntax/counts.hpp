#pragma once

#include "base/result.hpp"

namespace stage::cli {

/// A whole number from 1 up. Zero if the flag was not given.
Result<std::size_t> parse_count(const std::optional<std::string>& text, const std::string& flag);

}  // namespace stage::cli
