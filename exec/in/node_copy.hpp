#pragma once

#include "exec/in/input.hpp"
#include "exec/node_disk.hpp"

namespace stage::exec {

/// $STAGE_IN: the one copy of a job's inputs that all of its tasks on a node share. The first to
/// come fills it, and the last to leave removes it.
class NodeCopy {
public:
  NodeCopy(const NodeDisk& disk, const std::string& job, const std::vector<Input>& inputs,
           const Log& log, Observer& progress, const Cancel& cancel);
  NodeCopy(const NodeCopy&) = delete;
  ~NodeCopy();

  [[nodiscard]] const std::string& folder() const { return folder_; }

  /// Waits for any task that is filling it. Gives what has yet to be brought.
  Result<Demand> plan();
  /// Brings that, and says of each input which version it is.
  Status fill();
  /// Leaves the filling to another task.
  void give_way();
  /// It stays when this process ends, for those that come later in the job.
  void leave_for_others();
  /// Takes that back.
  void claim();

private:
  Result<Fd> lock(const std::string& path, int kind) const;
  void clear_abandoned_copies() const;

  const NodeDisk& disk_;
  const std::vector<Input>& inputs_;
  const Log& log_;
  Observer& progress_;
  const Cancel& cancel_;
  std::string folder_;
  /// Held by one task at a time, while it comes, fills or leaves.
  Fd turn_;
  /// Held by all that use the copy.
  Fd use_;
  std::vector<Delivery> deliveries_;
  Demand demand_;
};

}  // namespace stage::exec
