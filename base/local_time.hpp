#pragma once

#include <array>
#include <cstdint>
#include <ctime>
#include <string>

namespace stage {

inline std::tm local_parts(std::int64_t seconds) {
  const auto time = static_cast<std::time_t>(seconds);
  std::tm parts{};
  ::localtime_r(&time, &parts);
  return parts;
}

/// `format` is strftime's. A time beyond the calendar is shown as its number.
inline std::string local_text(std::int64_t seconds, const char* format = "%Y-%m-%d %H:%M:%S") {
  const auto time = static_cast<std::time_t>(seconds);
  std::tm parts{};
  if (::localtime_r(&time, &parts) == nullptr) return std::to_string(seconds);
  std::array<char, 64> text{};
  return {text.data(), std::strftime(text.data(), text.size(), format, &parts)};
}

}  // namespace stage
