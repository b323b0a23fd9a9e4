#pragma once

#include "cron/calendar.hpp"

namespace stage::cron {

/// When a job is due.
struct Timetable {
  Calendar calendar;
  /// For an interval that no calendar can express, such as 5h: it counts from the midnight before
  /// `since`, and `calendar` has the times at which to look whether it is up.
  std::int64_t interval = 0;
  std::int64_t since = 0;

  /// "02:00", "2am" or "14h30".
  static Result<Timetable> daily_at(std::string_view time, std::int64_t now);
  static Result<Timetable> every(std::string_view period, std::int64_t now);
  static Result<Timetable> by_cron(std::string_view expression, std::int64_t now);

  [[nodiscard]] std::int64_t next(std::int64_t after) const;
  /// The longest time between two runs in the year ahead.
  [[nodiscard]] std::int64_t longest_gap(std::int64_t now) const;
};

}  // namespace stage::cron
