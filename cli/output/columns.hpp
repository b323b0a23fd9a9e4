#pragma once

#include <string>
#include <vector>

namespace stage::cli {

using Rows = std::vector<std::vector<std::string>>;

/// Left-aligned, with `gap` spaces after each column's longest cell. The last is not padded.
std::vector<std::string> in_columns(const Rows& rows, std::size_t gap);

/// In code points.
std::size_t width_of(std::string_view text);

}  // namespace stage::cli
