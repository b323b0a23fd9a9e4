#include "base/toml.hpp"

#include <fmt/format.h>

#include "base/text.hpp"
#include "base/units.hpp"

namespace stage {
namespace {

/// The library limits brackets, but each dot in a key nests a table too, and it recurses on those.
constexpr std::size_t kMostDots = 2000;

/// Outside of comments and of strings.
std::size_t count_dots(std::string_view text) {
  std::size_t dots = 0;
  char until = 0;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    if (until == '"' && c == '\\') {
      ++i;
    } else if (until != 0) {
      until = c == until || c == '\n' ? '\0' : until;
    } else {
      until = c == '"' || c == '\'' ? c : c == '#' ? '\n' : '\0';
      dots += c == '.' ? 1 : 0;
    }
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
