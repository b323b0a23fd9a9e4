#include "exec/time_limit.hpp"

#include "base/units.hpp"

namespace stage::exec {
namespace {

constexpr std::int64_t kTimeForACheckpoint = 2 * kMinute;
/// Thousands of jobs may be asking one controller.
constexpr auto kTimeBetweenQuestions = 10min;

}  // namespace

TimeLimit::TimeLimit(const Allocation& allocation, std::optional<std::int64_t> ahead)
    : allocation_(allocation), ahead_(ahead), span_(allocation.span()) {}

std::int64_t TimeLimit::seconds_left() const {
  return span_ ? span_->end - wall_clock().seconds : std::numeric_limits<std::int64_t>::max();
}

bool TimeLimit::is_in_sight() const {
  return span_ && seconds_left() <= std::max((span_->end - span_->start) / 4, 15 * kMinute);
}

TimeLimit::Stage TimeLimit::stage_as_last_heard() const {
  if (!span_) return Stage::far;
  const std::int64_t ahead = ahead_.value_or(
      std::min(kTimeForACheckpoint + 2 * longest_save_, (span_->end - span_->start) / 4));
  const std::int64_t left = seconds_left();
  if (left <= 0) return Stage::passed;
  return left <= ahead / 4 ? Stage::last_call : left <= ahead ? Stage::near : Stage::far;
}

TimeLimit::Stage TimeLimit::stage() {
  // The limit may have been moved, so nothing is done on old news.
  if ((stage_ == Stage::far && stage_as_last_heard() != Stage::far) ||
      Steady::now() - asked_at_ > kTimeBetweenQuestions) {
    if (const auto span = allocation_.span()) span_ = span;
    asked_at_ = Steady::now();
  }
  return stage_ = stage_as_last_heard();
}

}  // namespace stage::exec
