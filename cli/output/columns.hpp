#pragma once

#include <set>
#include <string>
#include <vector>

#include "base/utf8.hpp"

namespace stage::cli {

using Rows = std::vector<std::vector<std::string>>;
using Measure = std::size_t (*)(std::string_view text);

/// With `gap` spaces after each column's longest cell. Nothing is added after the last.
std::vector<std::string> in_columns(const Rows& rows, std::size_t gap,
                                    const std::set<std::size_t>& right_aligned = {},
                                    Measure width_of = display_width);

/// `text` in at most `width` columns, with "..." for its middle.
std::string shortened(std::string_view text, std::size_t width);

/// Shortens the cells of one column, so that in_columns() gives lines of at most `width`.
void fit_column(Rows& rows, std::size_t column, std::size_t gap, std::size_t width);

}  // namespace stage::cli
