#include "cli/syntax/counts.hpp"

#include <fmt/format.h>

#include "base/text.hpp"

namespace stage::cli {

Result<std::size_t> parse_count(const std::optional<std::string>& text, const std::string& flag) {
  if (!text) return 0;
  const auto count = parse_integer<std::size_t>(trimmed(*text));
  if (count > 0U) return *count;
  return usage_error(
      fmt::format("{} takes a whole number from 1 up, not {}", flag, printable(*text)));
}

}  // namespace stage::cli
