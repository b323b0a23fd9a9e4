#pragma once

#include "sync/backup/swap.hpp"

namespace stage::backup {

/// One try at some uploads, wherever their content goes. Before the last try, one that changes
/// while it is read is left for the next.
class UploadPass : public CopyClient {
public:
  UploadPass(BackupRun& run, std::vector<Sending*> uploads, bool last_try)
      : run_(run), uploads_(std::move(uploads)), last_try_(last_try) {}

  void on_read_failed(JobId id, const Error& error) override;
  void on_write_failed(JobId id, const Error& error) override;

protected:
  /// All that does not depend on where it goes.
  [[nodiscard]] CopyJob job_for(const Sending& upload) const;
  /// The version that was read.
  static Item item_of(const Sending& upload, const Content& content);

  BackupRun& run_;
  const std::vector<Sending*> uploads_;
  const bool last_try_;
  std::atomic<bool> fitted_ = true;
  std::mutex mutex_;
};

}  // namespace stage::backup
