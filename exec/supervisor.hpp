#pragma once

#include "exec/child.hpp"
#include "exec/out/autosave.hpp"
#include "exec/time_limit.hpp"

namespace stage::exec {

struct Policy {
  Millis every = 10min;
  bool requeues = false;
  std::optional<std::int64_t> ahead;  ///< See TimeLimit.
};

struct Ending {
  int exit_code = 0;  ///< The command's.
  Status saved;
  std::uint64_t saves = 0;
  bool was_requeued = false;
};

/// Runs the command, and sees to its signals, its saves and its time limit.
class Supervisor {
public:
  /// `output` may be null.
  Supervisor(Output* output, const Allocation& allocation, const Policy& policy, const Log& log);

  /// With `saves_at_once`, the first save does not wait for its time.
  Status prepare(bool saves_at_once, const Cancel& cancel);
  /// Fails as `cancelled` if a signal has come before the command.
  Status start(const Program& command);
  Ending see_it_through();

  /// From any thread.
  void on_signal(int signal, bool is_from_a_terminal);

private:
  void heed_signals();
  void heed_time_limit();
  void stop_command();
  void wait_for_the_limit();
  [[nodiscard]] bool is_to_be_requeued() const;
  void requeue();
  void save_for_the_last_time();

  Output* output_;
  const Allocation& allocation_;
  const Policy policy_;
  const Log& log_;
  std::mutex starting_;
  std::optional<Child> child_;
  std::optional<Autosave> autosave_;
  std::optional<TimeLimit> limit_;
  Queue<int> signals_;
  std::atomic<bool> has_ended_ = false;
  Cancel stop_saving_;
  Steady::time_point hurries_until_;
  bool is_near_the_limit_ = false;
  bool has_met_the_limit_ = false;
  bool has_stopped_it_ = false;
  bool was_told_to_end_ = false;
  bool was_cancelled_ = false;
  bool has_tried_to_requeue_ = false;
  Ending ending_;
};

}  // namespace stage::exec
