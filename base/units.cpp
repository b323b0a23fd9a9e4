#include "base/units.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cctype>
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

Result<double> parse_percentage(std::string_view text) {
  const std::string number(trimmed(text));
  char* rest = nullptr;
  const double percent = std::strtod(number.c_str(), &rest);
  if (percent >= 1 && percent <= 100 && (trimmed(rest).empty() || trimmed(rest) == "%"))
    return percent / 100;
  return Error{ErrorKind::usage,
               fmt::format("'{}' is not a percentage from 1 to 100", printable(text)), "write 90%"};
}

std::optional<std::int64_t> parse_duration(std::string_view text) {
  const std::string lower = lowercase(trimmed(text));
  const std::size_t digits = std::min(lower.find_first_not_of("0123456789"), lower.size());
  const std::size_t next = std::min(lower.find_first_of("0123456789", digits), lower.size());
  const auto count = parse_integer<std::int32_t>(lower.substr(0, digits));
  std::string_view unit = trimmed(std::string_view(lower).substr(digits, next - digits));
  if (unit.size() > 2 && unit.ends_with('s')) unit.remove_suffix(1);
  if (!count || unit.empty() || lower.size() > 100) return std::nullopt;
  const auto rest = next == lower.size() ? 0 : parse_duration(lower.substr(next));
  for (const auto& [names, seconds] : {std::pair<std::string_view, std::int64_t>{"s sec second", 1},
                                       {"m min minute", kMinute},
                                       {"h hr hour", kHour},
                                       {"d day", kDay},
                                       {"w wk week", 7 * kDay},
                                       {"mo month", 30 * kDay},
                                       {"y yr year", 365 * kDay}}) {
    if (rest && is_among(unit, names)) return *count * seconds + *rest;
  }
  return std::nullopt;
}

Status refuse_minutes_or_months(std::string_view text) {
  const std::string lower = lowercase(trimmed(text));
  const auto is_bare_m = [](std::string_view unit) {
    if (unit.ends_with("ago")) unit.remove_suffix(3);
    return trimmed(unit) == "m";
  };
  std::string units = lower;
  std::ranges::replace_if(
      units, [](unsigned char c) { return std::isdigit(c) != 0 || c == ','; }, '0');
  if (std::ranges::none_of(split(units, '0'), is_bare_m)) return {};
  return usage_error(printable(lower) + " could mean minutes or months", "write min or mo");
}

std::string format_duration(std::int64_t seconds) {
  for (const auto& [unit, length] : {std::pair{'d', kDay}, {'h', kHour}, {'m', kMinute}}) {
    if (seconds % length == 0) return fmt::format("{}{}", seconds / length, unit);
  }
  return fmt::format("{}s", seconds);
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
