#include "base/units.hpp"

#include <fmt/format.h>

#include <array>
#include <cmath>
#include <cstdlib>

#include "base/text.hpp"

namespace stage {

Result<std::uint64_t> parse_size(std::string_view text, std::uint64_t bare_unit) {
  const Error unreadable{ErrorKind::usage, fmt::format("'{}' is not a size", printable(text)),
                         "write it as 500K, 20M or 1.5G"};
  const std::string lower = lowercase(trimmed(text));
  const std::string digits = lower.substr(0, lower.find_first_not_of("0123456789."));
  char* end = nullptr;
  const double number = std::strtod(digits.c_str(), &end);
  if (digits.empty() || *end != '\0') return unreadable;

  std::string_view unit = trimmed(std::string_view(lower).substr(digits.size()));
  if (unit.ends_with("/s")) unit.remove_suffix(2);
  auto scale = static_cast<double>(unit.empty() ? bare_unit : 1);
  if (!unit.empty() && unit != "b") {
    const std::size_t power = std::string_view("kmgt").find(unit.front());
    unit.remove_prefix(1);
    if (power == std::string_view::npos || !(unit.empty() || unit == "b" || unit == "ib")) {
      return unreadable;
    }
    scale = std::pow(1024.0, static_cast<double>(power + 1));
  }
  if (number * scale >= 0x1p62) return unreadable;
  return static_cast<std::uint64_t>(std::ceil(number * scale));
}

std::string format_bytes(std::uint64_t bytes) {
  if (bytes < kKiB) return fmt::format("{} B", bytes);
  constexpr std::array kUnits{"KiB", "MiB", "GiB", "TiB", "PiB"};
  double value = static_cast<double>(bytes) / 1024;
  std::size_t unit = 0;
  for (; value >= 1023.5 && unit + 1 < kUnits.size(); ++unit) value /= 1024;
  return fmt::format("{:.{}f} {}", value, value < 99.95 ? 1 : 0, kUnits[unit]);
}

std::string format_count(std::uint64_t count) { return fmt::to_string(fmt::group_digits(count)); }

std::string format_seconds(double seconds) {
  if (seconds < 9.95) return fmt::format("{:.1f} s", seconds);
  const auto whole = std::llround(seconds);
  if (whole < 60) return fmt::format("{} s", whole);
  if (whole < 3600) return fmt::format("{} min {} s", whole / 60, whole % 60);
  return fmt::format("{} h {} min", whole / 3600, whole % 3600 / 60);
}

std::string counted(std::uint64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", format_count(count), noun, count == 1 ? "" : "s");
}

}  // namespace stage
