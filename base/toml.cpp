#include "base/toml.hpp"

#include <fmt/format.h>

#include "base/text.hpp"
#include "base/units.hpp"

namespace stage {
namespace {

/// The library limits brackets, but each dot in a key nests a table too, and it recurses on those.
constexpr std::size_t kMostDots = 2000;

std::size_t end_of_string(std::string_view text, std::size_t start) {
  const char quote = text[start];
  const std::string triple(3, quote);
  const std::string_view mark = text.substr(start, text.substr(start, 3) == triple ? 3 : 1);
  std::size_t i = start + mark.size();
  while (i < text.size() && !text.substr(i).starts_with(mark))
    i += quote == '"' && text[i] == '\\' ? 2 : 1;
  // A long string's own text may end with quotes.
  return mark == triple ? text.find_first_not_of(quote, i) : i + 1;
}

/// Outside of comments and of strings.
std::size_t count_dots(std::string_view text) {
  std::size_t dots = 0;
  for (std::size_t i = 0; i < text.size();) {
    const char c = text[i];
    dots += c == '.' ? 1 : 0;
    i = c == '#' ? text.find('\n', i) : c == '"' || c == '\'' ? end_of_string(text, i) : i + 1;
  }
  return dots;
}

}  // namespace

Result<toml::table> parse_toml(std::string_view text) {
  if (is_utf16(text)) return usage_error("it is in UTF-16", "save it as UTF-8");
  if (count_dots(text) > kMostDots)
    return usage_error("its keys have more than " + counted(kMostDots, "dot"));
  try {
    return toml::parse(text);
  } catch (const toml::parse_error& failure) {
    return usage_error(
        fmt::format("line {}: {}", failure.source().begin.line, printable(failure.description())));
  }
}

}  // namespace stage
