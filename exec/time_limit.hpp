#pragma once

#include "base/clock.hpp"
#include "exec/allocation.hpp"

namespace stage::exec {

/// How near a job is to the end of its time.
class TimeLimit {
public:
  enum class Stage {
    far,
    near,       ///< It is time to save, and for a job that is to be requeued, to stop.
    last_call,  ///< There is no more time to wait for the command.
    passed,
  };

  /// `ahead` is how many seconds before the end it counts as near, if the user has said.
  TimeLimit(const Allocation& allocation, std::optional<std::int64_t> ahead);

  Stage stage();
  /// A job with long saves needs more warning.
  void note_save(std::int64_t seconds) { longest_save_ = std::max(longest_save_, seconds); }
  [[nodiscard]] bool is_known() const { return span_.has_value(); }
  [[nodiscard]] std::int64_t seconds_left() const;
  /// Whether a signal that comes now is likely to be the warning that sbatch --signal asks for.
  [[nodiscard]] bool is_in_sight() const;

private:
  [[nodiscard]] Stage stage_as_last_heard() const;

  const Allocation& allocation_;
  std::optional<std::int64_t> ahead_;
  std::optional<Allocation::Span> span_;
  Steady::time_point asked_at_ = Steady::now();
  Stage stage_ = Stage::far;
  std::int64_t longest_save_ = 0;
};

}  // namespace stage::exec
