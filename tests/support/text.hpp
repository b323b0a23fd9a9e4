#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace stage::test {

int occurrences(std::string_view text, std::string_view part);
std::string lower_case(std::string text);
/// Splits at line feeds and carriage returns, and leaves out empty lines.
std::vector<std::string> lines_of(std::string_view text);
/// Drops a terminal's control sequences.
std::string without_escapes(std::string_view text);
bool has_colour(std::string_view text);
/// Counts UTF-8 characters.
int columns_of(std::string_view line);

}  // namespace stage::test
