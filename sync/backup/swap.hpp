#pragma once

#include "sync/backup/backup_run.hpp"

namespace stage::backup {

Error cannot_make_way(const Error& cause);

/// Frees each file's name, and keeps its content in the backup's versions.
Status move_to_versions(BackupRun& run, const std::vector<const Displacement*>& files,
                        const std::function<void(const Displacement&, const Error&)>& failed);

/// Gives uploads the names of their predecessors, soon after each has landed. So an old file keeps
/// its name for as long as the new one is on its way.
class Swapper {
public:
  struct Arrival {
    Upload* upload;
    Item item;
    std::string temporary;
    Entry entry;
  };

  explicit Swapper(BackupRun& run) : run_(run) {}
  ~Swapper() { arrivals_.close(); }

  /// From any thread.
  void add(Arrival arrival);
  Status finish();

private:
  Status swap(const std::vector<Arrival>& arrivals);

  BackupRun& run_;
  Queue<Arrival> arrivals_;
  std::once_flag started_;
  std::future<Status> swapping_;
};

}  // namespace stage::backup
