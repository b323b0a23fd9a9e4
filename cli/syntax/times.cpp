#include "cli/syntax/times.hpp"

#include <algorithm>
#include <cctype>
#include <ctime>
#include <tuple>

#include "base/local_time.hpp"
#include "base/text.hpp"
#include "base/units.hpp"

namespace stage::cli {
namespace {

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
  for (const auto& [format, span] : {std::pair{"%I:%M:%S %p", 1},
                                     {"%I:%M %p", 60},
                                     {"%I %p", 60},
                                     {"%H:%M:%S", 1},
                                     {"%H:%M", 60},
                                     {"%H%M%S", 1}}) {
    if (!take(text, format, parts)) continue;
    if (text.starts_with('.'))
      text = trimmed(text.substr(std::min(text.find_first_not_of(".0123456789"), text.size())));
    return span;
  }
  return kDay;
}

std::optional<std::int64_t> parse_date(std::string text, Edge edge, std::int64_t now) {
  std::tm parts{};
  if (const bool today = text.starts_with("today"); today || text.starts_with("yesterday")) {
    parts = local_parts(today ? now : now - kDay);
    parts.tm_hour = parts.tm_min = parts.tm_sec = 0;
    text = trimmed(text.substr(today ? 5 : 9));
  } else {
    std::tm ignored{};
    take(text, "%a", ignored);
    // As `date` prints it, with the year last.
    if (std::string rest = text; take(rest, "%b %d %H:%M:%S", ignored) && rest.size() >= 4) {
      const std::size_t time_at = text.find(':') - 2;
      text = text.substr(0, time_at) + rest.substr(rest.size() - 4) + ' ' +
             text.substr(time_at, text.size() - time_at - 4);
    }
    if (!take_date(text, parts)) return std::nullopt;
  }
  const std::int64_t span = take_time(text, parts);
  if (edge == Edge::end && span > 1) parts.tm_sec = 59;
  if (edge == Edge::end && span == kDay) std::tie(parts.tm_hour, parts.tm_min) = std::pair(23, 59);

  if (text == "z" || text == "utc" || text == "gmt") text = "+0000";
  std::tm zone{};
  const bool zoned = take(text, "%z", zone);
  const int day = parts.tm_mday;
  parts.tm_isdst = -1;
  const std::int64_t seconds = zoned ? ::timegm(&parts) - zone.tm_gmtoff : std::mktime(&parts);
  // The 30th of February comes back as a day in March.
  return text.empty() && parts.tm_mday == day ? std::optional(seconds) : std::nullopt;
}

}  // namespace

Result<std::int64_t> parse_moment(std::string_view text, Edge edge, std::int64_t now) {
  std::string words = lowercase(trimmed(text));
  std::replace(words.begin(), words.end(), ',', ' ');
  if (const auto age = parse_age(words)) return now - *age;
  if (const auto epoch =
          words.starts_with('@') ? parse_integer<std::int64_t>(words.substr(1)) : std::nullopt)
    return *epoch;
  if (is_ambiguous(words))
    return usage_error(printable(text) + " could be either of two days",
                       "write the year first, as 2026-12-01");
  if (const auto date = parse_date(words, edge, now)) return *date;
  return usage_error("'" + printable(text) + "' is not a date or an age",
                     "write 2026-12-01, '2026-12-01 14:30' or 3d");
}

}  // namespace stage::cli
