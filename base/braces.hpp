#pragma once

#include <optional>
#include <set>
#include <string>

#include "base/result.hpp"

namespace stage {

/// The innermost "{a,b}" that comes first, as its start and its length.
std::optional<std::pair<std::size_t, std::size_t>> find_braces(const std::string& text);

/// "ax" and "bx" for "{a,b}x". Fails as `usage` if there are very many.
Result<std::set<std::string>> alternatives_of(const std::string& path);

}  // namespace stage
