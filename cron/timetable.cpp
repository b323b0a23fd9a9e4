#include "cron/timetable.hpp"

#include <fmt/format.h>

#include <numeric>

#include "base/text.hpp"
#include "base/units.hpp"

namespace stage::cron {

Result<Timetable> Timetable::by_cron(std::string_view expression, std::int64_t now) {
  STAGE_ASSIGN(Calendar calendar, Calendar::parse(expression));
  return Timetable{std::move(calendar), 0, now};
}

Result<Timetable> Timetable::daily_at(std::string_view time, std::int64_t now) {
  const std::string text = lowercase(trimmed(time));
  for (const char* format : {"%H:%M", "%H:%M:00", "%H.%M", "%Hh%M", "%Hh", "%H", "%I:%M %p",
                             "%I.%M %p", "%I %p", "%H%M"}) {
    std::tm parts{};
    const char* rest = ::strptime(text.c_str(), format, &parts);
    // "25" would pass for 02:05, and "230" for 23:00.
    if (rest != nullptr && *rest == '\0' &&
        (format != std::string_view("%H%M") || text.size() == 4))
      return by_cron(fmt::format("{} {} * * *", parts.tm_min, parts.tm_hour), now);
  }
  return Error{ErrorKind::usage, fmt::format("'{}' is not a time of day", printable(time)),
               "write 02:00 or 2am"};
}

Result<Timetable> Timetable::every(std::string_view period, std::int64_t now) {
  const bool is_bare_unit = period.find_first_of("0123456789") == std::string_view::npos;
  const std::int64_t seconds =
      parse_duration((is_bare_unit ? "1" : "") + std::string(period)).value_or(0);
  if (seconds < kMinute || seconds > 366 * kDay || seconds % kMinute != 0) {
    return Error{
        ErrorKind::usage,
        fmt::format("'{}' is not whole minutes, hours or days, with the unit, up to a year",
                    printable(period)),
        "write 30m, 6h or 2d"};
  }
  if (seconds == 7 * kDay) return by_cron("@weekly", now);
  const std::int64_t tick = std::gcd(seconds, seconds % kHour == 0 ? kDay : kHour);
  STAGE_ASSIGN(Timetable timetable,
               by_cron(tick < kHour ? fmt::format("*/{} * * * *", tick / kMinute)
                                    : fmt::format("0 */{} * * *", tick / kHour),
                       now));
  if (tick != seconds) timetable.interval = seconds;
  return timetable;
}

std::int64_t Timetable::next(std::int64_t after) const {
  if (interval == 0) return calendar.next(after);
  const std::int64_t start = to_wall_time(since) / kDay * kDay;
  for (std::int64_t turn = (to_wall_time(after) - start) / interval;; ++turn) {
    if (const std::int64_t time = from_wall_time(start + turn * interval); time > after)
      return time;
  }
}

std::int64_t Timetable::longest_gap(std::int64_t now) const {
  std::int64_t longest = interval;
  for (std::int64_t time = next(now); interval == 0 && time < now + 367 * kDay;) {
    const std::int64_t following = next(time);
    longest = std::max(longest, to_wall_time(following) - to_wall_time(time));
    time = following;
    // One that runs on every day repeats itself after the first.
    if (calendar.text().ends_with(" * * *") && time > now + 2 * kDay) break;
  }
  return longest > 0 ? longest : next(next(now)) - next(now);
}

}  // namespace stage::cron
