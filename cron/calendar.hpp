#pragma once

#include <array>
#include <cstdint>
#include <ctime>
#include <vector>

#include "base/result.hpp"

namespace stage::cron {

/// The five fields of a cron expression, in local time.
class Calendar {
public:
  enum Field { minute, hour, day, month, weekday };

  /// Takes names of months and days, and @daily and the like. Fails if no date can ever match.
  static Result<Calendar> parse(std::string_view expression);

  /// Empty for any value. Sunday is 0.
  [[nodiscard]] const std::vector<int>& values(Field field) const { return values_[field]; }
  /// One field in the plain form that every scheduler reads.
  [[nodiscard]] std::string text(Field field) const;
  [[nodiscard]] std::string text() const;
  /// Calendars of which none names both days and weekdays, since only cron takes that to mean
  /// either of them. Together they make this one.
  [[nodiscard]] std::vector<Calendar> alternatives() const;

  /// The first time later than `after`.
  [[nodiscard]] std::int64_t next(std::int64_t after) const;

private:
  [[nodiscard]] bool has(Field field, int value) const;
  [[nodiscard]] bool has_date(const std::tm& date) const;
  [[nodiscard]] std::optional<std::int64_t> next_on_the_wall(std::int64_t after) const;

  std::array<std::vector<int>, 5> values_;
};

/// Local time as if it were UTC, so that every day is of one length; and back.
std::int64_t to_wall_time(std::int64_t time);
std::int64_t from_wall_time(std::int64_t wall_time);

}  // namespace stage::cron
