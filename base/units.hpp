#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "base/result.hpp"

namespace stage {

constexpr std::uint64_t kKiB = 1024;
constexpr std::uint64_t kMiB = 1024 * kKiB;
constexpr std::uint64_t kGiB = 1024 * kMiB;

/// "20M", "1.5 GiB" or "500kb/s", in powers of 1024. A bare number counts `bare_unit` bytes.
Result<std::uint64_t> parse_size(std::string_view text, std::uint64_t bare_unit);

/// "90%" or "90", as 0.9.
Result<double> parse_percentage(std::string_view text);

constexpr std::int64_t kMinute = 60;
constexpr std::int64_t kHour = 60 * kMinute;
constexpr std::int64_t kDay = 24 * kHour;

/// "90m", "6 Hours" or "1h30m", in seconds.
std::optional<std::int64_t> parse_duration(std::string_view text);
/// For a period so long that "3m" may mean months. Fails as `usage` if `text` is like that.
Status refuse_minutes_or_months(std::string_view text);
/// In the largest unit that fits exactly: "90m", "2d".
std::string format_duration(std::int64_t seconds);

std::string format_bytes(std::uint64_t bytes);
std::string format_count(std::uint64_t count);
std::string format_seconds(double seconds);

/// "1 file", "1,200 files".
std::string counted(std::uint64_t count, std::string_view noun);

}  // namespace stage
