#pragma once

#include <string>
#include <string_view>

namespace stage {

bool is_utf8(std::string_view bytes);

// These two leave text that is not UTF-8 as it is.
std::string case_folded(std::string_view text);
/// With each accent as a code point of its own.
std::string decomposed(std::string_view text);

// In these two, each byte that is not UTF-8 counts as one.
std::size_t count_code_points(std::string_view text);
/// The columns that it takes on a terminal: two for a wide character, and none for an accent.
std::size_t display_width(std::string_view text);

}  // namespace stage
