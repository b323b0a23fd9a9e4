#include "cli/syntax/times.hpp"

#include <algorithm>
#include <cctype>
#include <ctime>
#include <regex>
#include <tuple>

#include "base/local_time.hpp"
#include "base/text.hpp"
#include "base/units.hpp"

namespace stage::cli {
namespace {

constexpr const char* kDigits = "0123456789";
constexpr std::size_t kLongestDate = 100;

std::optional<std::int64_t> parse_age(std::string_view text) {
  if (text == "now") return 0;
  if (text.ends_with("ago")) text.remove_suffix(3);
  return parse_duration(text);
}

/// Takes what `format` matches off the front of `text`.
bool take(std::string& text, const char* format, std::tm& parts) {
  std::tm trial = parts;
  const char* rest = ::strptime(text.c_str(), format, &trial);
  if (rest == nullptr) return false;
  parts = trial;
  text = trimmed(std::string(rest));
  return true;
}

bool take_date(std::string& text, std::tm& parts) {
  for (const char* format :
       {"%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%Y%m%d", "%d %b %Y", "%d-%b-%Y", "%b %d %Y",
        "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d-%m-%Y", "%m-%d-%Y"}) {
    std::string rest = text;
    std::tm read{};
    if (!take(rest, format, read) || read.tm_year < 0) continue;
    // strptime would take 202611 for the first of January.
    if (format == std::string_view("%Y%m%d") &&
        std::min(text.find_first_not_of(kDigits), text.size()) < 8)
      continue;
    text = rest;
    parts = read;
    return true;
  }
  return false;
}

/// 01/12/2026 is two different days, depending on who wrote it.
bool is_ambiguous(const std::string& text) {
  for (const auto& [day_first, month_first] :
       {std::pair{"%d/%m/%Y", "%m/%d/%Y"}, {"%d-%m-%Y", "%m-%d-%Y"}, {"%d.%m.%Y", "%m.%d.%Y"}}) {
    std::tm one{};
    std::tm other{};
    if (::strptime(text.c_str(), day_first, &one) != nullptr &&
        ::strptime(text.c_str(), month_first, &other) != nullptr && one.tm_mon != other.tm_mon)
      return true;
  }
  return false;
}

/// How many seconds the time that was given leaves open.
std::int64_t take_time(std::string& text, std::tm& parts) {
  if (text.starts_with('t') || text.starts_with('_')) text.erase(0, 1);
  // strptime would take 1430 for 14:03:00.
  const std::size_t digits = std::min(text.find_first_not_of(kDigits), text.size());
  for (const auto& [format, span] : {std::pair{"%I:%M:%S %p", 1},
                                     {"%I:%M %p", 60},
                                     {"%I %p", 60},
                                     {"%H:%M:%S", 1},
                                     {"%H:%M", 60},
                                     {digits == 6 ? "%H%M%S" : "%H:%M", 1},
                                     {digits == 4 ? "%H%M" : "%H:%M", 60}}) {
    if (!take(text, format, parts)) continue;
    if (text.starts_with('.'))
      text = trimmed(text.substr(std::min(text.find_first_not_of(".0123456789"), text.size())));
    return span;
  }
  return kDay;
}

/// With the year before the time, which `date` prints last, and without the "st" of "1st".
std::string in_usual_order(const std::string& text) {
  static const std::regex kYearLast(R"(^((?:\S+ +){2})(\d?\d:\d\d.*) (\d{4})$)");
  static const std::regex kOrdinal(R"(\b(\d?\d)(?:st|nd|rd|th)\b(?: of\b)?)");
  return std::regex_replace(std::regex_replace(text, kOrdinal, "$1"), kYearLast, "$1$3 $2");
}

/// `zone` is empty, an offset, or the name that this machine's own zone has at that time.
std::optional<std::int64_t> moment_of(const std::tm& parts, std::string zone) {
  if (zone == "z" || zone == "utc" || zone == "gmt") zone = "+0000";
  std::tm offset{};
  const bool has_offset = take(zone, "%z", offset);
  if (has_offset && !zone.empty()) return std::nullopt;
  for (const int is_summer : {-1, 0, 1}) {
    std::tm found = parts;
    found.tm_isdst = is_summer;
    const std::int64_t seconds =
        has_offset ? ::timegm(&found) - offset.tm_gmtoff : std::mktime(&found);
    // The 30th of February comes back as a day in March.
    if (found.tm_mday == parts.tm_mday &&
        (zone.empty() || (zone == lowercase(found.tm_zone) && found.tm_hour == parts.tm_hour)))
      return seconds;
  }
  return std::nullopt;
}

std::optional<std::int64_t> parse_date(std::string text, Edge edge, std::int64_t now) {
  std::tm parts{};
  if (const bool today = text.starts_with("today"); today || text.starts_with("yesterday")) {
    parts = local_parts(now);
    parts.tm_mday -= today ? 0 : 1;
    parts.tm_hour = parts.tm_min = parts.tm_sec = 0;
    ::timegm(&parts);
    text = trimmed(text.substr(today ? 5 : 9));
  } else if (!take_date(text, parts)) {
    return std::nullopt;
  }
  if (text.starts_with("at ")) text.erase(0, 3);
  const std::int64_t span = take_time(text, parts);
  // The end of 2026-12-01-09 is no zone.
  if (span == kDay && text.find_first_of(kDigits) != std::string::npos) return std::nullopt;
  if (edge == Edge::end && span > 1) parts.tm_sec = 59;
  if (edge == Edge::end && span == kDay) std::tie(parts.tm_hour, parts.tm_min) = std::pair(23, 59);
  return moment_of(parts, text);
}

}  // namespace

Result<std::int64_t> parse_moment(std::string_view text, Edge edge, std::int64_t now) {
  static const std::regex kDecimalComma(R"((:\d\d:\d\d),(\d{3}|\d{5,})\b)");
  std::string words = lowercase(trimmed(text));
  if (words.size() <= kLongestDate) words = std::regex_replace(words, kDecimalComma, "$1.$2");
  std::replace(words.begin(), words.end(), ',', ' ');
  if (const auto age = parse_age(words)) {
    // To rclone, 1M is a month.
    if (contains(text, "M")) STAGE_TRY(refuse_minutes_or_months(text));
    return now - *age;
  }
  if (const auto epoch =
          words.starts_with('@') ? parse_integer<std::int64_t>(words.substr(1)) : std::nullopt)
    return *epoch;
  std::tm weekday{};
  take(words, "%a", weekday);
  if (is_ambiguous(words))
    return usage_error(printable(text) + " could be either of two days",
                       "write the year first, as 2026-12-01");
  const auto date =
      words.size() > kLongestDate ? std::nullopt : parse_date(in_usual_order(words), edge, now);
  if (date) return *date;
  return usage_error("'" + printable(text) + "' is not a date or an age",
                     "write 2026-12-01, '2026-12-01 14:30' or 3d; another zone as +0100");
}

}  // namespace stage::cli
