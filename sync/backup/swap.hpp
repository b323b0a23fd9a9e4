#pragma once

#include "sync/backup/backup_run.hpp"

namespace stage::backup {

struct Sending : PlainUpload {
  /// For its predecessor, once that has been kept. Without hard links it cannot be while it has its
  /// name, so the upload lands under a temporary name, and then the two are swapped.
  std::optional<Evidence> over;
  bool done = false;  ///< Sent, or reported.

  [[nodiscard]] bool must_swap() const { return predecessor && !over; }
};

/// Gives uploads the names of their predecessors, soon after each has landed. So an old file keeps
/// its name for as long as the new one is on its way.
class Swapper {
public:
  struct Arrival {
    const Sending* upload;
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
