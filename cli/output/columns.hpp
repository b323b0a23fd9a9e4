#pragma once

#include <string>
#include <vector>

#include "base/utf8.hpp"

namespace stage::cli {

using Rows = std::vector<std::vector<std::string>>;
using Measure = std::size_t (*)(std::string_view text);

/// Left-aligned, with `gap` spaces after each column's longest cell. The last is not padded.
std::vector<std::string> in_columns(const Rows& rows, std::size_t gap,
                                    Measure width_of = display_width);

}  // namespace stage::cli
