#pragma once

#include "sync/backup/backup_run.hpp"

// Only its last byte shows whether a file is whole. So an upload that is to replace a version lands
// under a temporary name, and the old file keeps its own until then.

namespace stage::backup {

struct Sending : PlainUpload {
  std::shared_ptr<const Captured> captured;
  bool done = false;  ///< Sent, or reported.

  [[nodiscard]] bool must_wait() const { return predecessor || !database.empty(); }
};

/// Whether it is cut, and a whole version has its name.
bool must_stand_back(const PlainUpload& upload, const Item& item);

/// Gives each its name or, if it is cut and a whole version has that, a place in versions. Says
/// where each now lies; one that could not be placed has been reported and removed.
Result<std::vector<std::optional<Stored>>> put_in_place(BackupRun& run,
                                                        std::vector<Arrival>& arrivals);

/// Does that, and records it, soon after each has landed.
class Swapper {
public:
  explicit Swapper(BackupRun& run) : run_(run) {}
  ~Swapper() { arrivals_.close(); }

  /// From any thread.
  void add(Arrival arrival);
  Status finish();

private:
  BackupRun& run_;
  Queue<Arrival> arrivals_;
  std::once_flag started_;
  std::future<Status> swapping_;
};

}  // namespace stage::backup
