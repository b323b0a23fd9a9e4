#pragma once

#include "sync/events.hpp"
#include "sync/state/locks.hpp"

namespace stage {

/// A lock in the folder that it guards, a backup or a set of shards, so that runs on every machine
/// see it. It outlives a lost link.
class FolderLock {
public:
  /// `name` is its path below the folder. `stop` is requested if another run takes it over.
  FolderLock(Transport& place, std::string_view name, Observer& observer, Cancel& stop);

  /// Makes `root`, and the folder in it where the lock lies, as far as they are missing.
  Status make_folders(Resolved& root, std::uint16_t mode = 0777);
  Status acquire(Resolved root);
  /// Fails as `guard` if another run has it.
  Status confirm(const Cancel& cancel);
  /// A run that was stopped by losing the lock fails as that.
  [[nodiscard]] Status explain(Status outcome) const {
    return lost_ ? lock_lost() : std::move(outcome);
  }

private:
  Transport& place_;
  const std::string name_;
  Cancel& stop_;
  std::atomic<bool> lost_ = false;
  std::string path_;
  bool held_ = false;
  Locks locks_;
};

}  // namespace stage
