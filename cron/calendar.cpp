#include "cron/calendar.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "base/local_time.hpp"
#include "base/text.hpp"
#include "base/units.hpp"

namespace stage::cron {
namespace {

struct FieldRule {
  std::string_view name;
  int first;
  int last;
  std::string_view words;
};

constexpr std::array<FieldRule, 5> kFieldRules{
    {{"minute", 0, 59, ""},
     {"hour", 0, 23, ""},
     {"day of the month", 1, 31, ""},
     {"month", 1, 12,
      "january february march april may june july august september october november december"},
     {"weekday", 0, 7, "sunday monday tuesday wednesday thursday friday saturday"}}};

/// The longest wait for a 29th of February.
constexpr std::int64_t kDaysToSearch = 8 * 366;

std::optional<int> field_value(std::string_view text, const FieldRule& rule) {
  int number = rule.first;
  for (const std::string_view word : split(rule.words, ' ')) {
    if (text.size() >= 3 && word.starts_with(text)) return number;
    ++number;
  }
  const auto value = parse_integer<int>(text);
  return value >= rule.first && value <= rule.last ? value : std::nullopt;
}

bool add_range(std::string_view item, const FieldRule& rule, std::set<int>& values) {
  const auto parts = split(item, '/');
  const auto ends = split(parts[0], '-');
  const bool is_weekday = rule.last == 7;
  const bool any = parts[0] == "*";
  const auto step = parts.size() == 2 ? parse_integer<int>(parts[1]) : 1;
  const auto first = any ? rule.first : field_value(ends[0], rule);
  auto last =
      any || (ends.size() == 1 && parts.size() == 2) ? rule.last : field_value(ends.back(), rule);
  if (is_weekday && first > 0 && last == 0) last = 7;
  if (parts.size() > 2 || ends.size() > 2 || !step || *step < 1 || *step > rule.last + 1 ||
      !first || !last || *last < *first)
    return false;
  for (int value = *first; value <= *last; value += *step)
    values.insert(is_weekday ? value % 7 : value);
  return true;
}

std::string spelled_out(std::string expression) {
  for (const auto& [name, fields] : {std::pair{"@hourly", "0 * * * *"},
                                     {"@daily", "0 0 * * *"},
                                     {"@midnight", "0 0 * * *"},
                                     {"@weekly", "0 0 * * 0"},
                                     {"@monthly", "0 0 1 * *"},
                                     {"@yearly", "0 0 1 1 *"},
                                     {"@annually", "0 0 1 1 *"}}) {
    if (expression == name) return fields;
  }
  return expression;
}

std::tm wall_parts(std::int64_t wall_time) {
  const auto time = static_cast<std::time_t>(wall_time);
  std::tm parts{};
  ::gmtime_r(&time, &parts);
  return parts;
}

}  // namespace

std::int64_t to_wall_time(std::int64_t time) {
  std::tm parts = local_parts(time);
  return ::timegm(&parts);
}

std::int64_t from_wall_time(std::int64_t wall_time) {
  std::tm parts = wall_parts(wall_time);
  parts.tm_isdst = -1;
  return std::mktime(&parts);
}

Result<Calendar> Calendar::parse(std::string_view expression) {
  const auto wrong = [&](const std::string& why) {
    return Error{ErrorKind::usage,
                 fmt::format("'{}' {}", printable(expression.substr(0, 100)), why),
                 "write minute, hour, day, month and weekday in quotes, as '0 2 * * *'"};
  };
  const std::string text = spelled_out(replaced(lowercase(trimmed(expression)), '\t', " "));
  auto fields = split(text, ' ');
  std::erase(fields, "");
  if (text.starts_with('@'))
    return wrong("is not one of @hourly, @daily, @weekly, @monthly and @yearly");
  if (fields.size() != kFieldRules.size()) return wrong("does not have five fields");
  Calendar calendar;
  for (std::size_t i = 0; i < fields.size(); ++i) {
    const FieldRule& rule = kFieldRules[i];
    std::set<int> values;
    for (const std::string_view item : split(fields[i], ',')) {
      if (!add_range(item, rule, values))
        return wrong(fmt::format("has {} as its {}, which goes from {} to {}",
                                 printable(item.substr(0, 20)), rule.name, rule.first, rule.last));
    }
    const int all = i == weekday ? 7 : rule.last - rule.first + 1;
    if (std::ssize(values) < all) calendar.values_[i].assign(values.begin(), values.end());
  }
  if (!fields[day].starts_with('*') && !fields[weekday].starts_with('*')) {
    if (calendar.values_[day].empty() || calendar.values_[weekday].empty())
      calendar.values_[day] = calendar.values_[weekday] = {};
  } else if (!calendar.values_[day].empty() && !calendar.values_[weekday].empty()) {
    return wrong("has a */step for days beside weekdays, on which schedulers disagree");
  }
  if (!calendar.next_on_the_wall(0)) return wrong("names a date that never comes");
  return calendar;
}

std::string Calendar::text(Field field) const {
  const std::vector<int>& values = values_[field];
  if (values.empty()) return "*";
  const int step = values.size() > 2 ? values[1] - values[0] : 0;
  const auto is_uneven = [step](int a, int b) { return b - a != step; };
  if (field <= hour && step > 0 && values[0] == 0 &&
      values.back() + step > kFieldRules[field].last &&
      std::adjacent_find(values.begin(), values.end(), is_uneven) == values.end())
    return fmt::format("*/{}", step);
  return fmt::to_string(fmt::join(values, ","));
}

std::string Calendar::text() const {
  return fmt::format("{} {} {} {} {}", text(minute), text(hour), text(day), text(month),
                     text(weekday));
}

std::vector<Calendar> Calendar::alternatives() const {
  if (values_[day].empty() || values_[weekday].empty()) return {*this};
  std::vector<Calendar> both(2, *this);
  both[0].values_[weekday].clear();
  both[1].values_[day].clear();
  return both;
}

bool Calendar::has(Field field, int value) const {
  const std::vector<int>& values = values_[field];
  return values.empty() || std::binary_search(values.begin(), values.end(), value);
}

bool Calendar::has_date(const std::tm& date) const {
  const bool by_day = has(day, date.tm_mday);
  const bool by_weekday = has(weekday, date.tm_wday);
  const bool either = !values_[day].empty() && !values_[weekday].empty();
  return has(month, date.tm_mon + 1) && (either ? by_day || by_weekday : by_day && by_weekday);
}

std::optional<std::int64_t> Calendar::next_on_the_wall(std::int64_t after) const {
  for (std::int64_t time = after - after % kMinute + kMinute;
       time < after + kDaysToSearch * kDay;) {
    const std::tm parts = wall_parts(time);
    const std::int64_t skip = !has_date(parts)             ? kDay
                              : !has(hour, parts.tm_hour)  ? kHour
                              : !has(minute, parts.tm_min) ? kMinute
                                                           : 0;
    if (skip == 0) return time;
    time += skip - time % skip;
  }
  return std::nullopt;
}

std::int64_t Calendar::next(std::int64_t after) const {
  // When the clocks go back, a later time on the wall can be an earlier moment.
  for (std::int64_t wall = to_wall_time(after);;) {
    wall = next_on_the_wall(wall).value_or(wall + kDaysToSearch * kDay);
    if (const std::int64_t time = from_wall_time(wall); time > after) return time;
  }
}

}  // namespace stage::cron
