#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/process.hpp"

namespace stage::exec {

/// The Slurm job that this process belongs to, if any.
class Allocation {
public:
  Allocation();

  [[nodiscard]] bool exists() const { return !job_.empty(); }
  /// The same for all of a job's processes. Outside a job it is this process's alone.
  [[nodiscard]] std::string identity() const;
  /// Those that we are to serve. A task that srun has started serves only its own.
  [[nodiscard]] int nodes() const { return nodes_; }

  struct Span {
    std::int64_t start = 0;
    std::int64_t end = 0;
  };
  /// Asks Slurm, as the limit may have been changed. Empty if there is none, or no answer.
  [[nodiscard]] std::optional<Span> span() const;

  /// What goes before a command that is to run once on each node.
  [[nodiscard]] Program on_each_node() const;
  /// Sends TERM to the tasks that srun has started. srun itself would kill them outright.
  [[nodiscard]] Status ask_steps_to_end() const;
  [[nodiscard]] Status requeue() const;

private:
  std::string job_;
  int nodes_ = 1;
};

}  // namespace stage::exec
