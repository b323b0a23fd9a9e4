#pragma once

#include "exec/log.hpp"
#include "exec/node_disk.hpp"
#include "sync/backup/acquaintance.hpp"
#include "sync/backup/backup.hpp"
#include "sync/store/reading.hpp"

namespace stage::exec {

struct OutputRequest {
  backup::BackupFolder backup;
  /// That of --dir, by its real path. Without one, the output lies on the node's disk.
  std::optional<std::string> shared_folder;
  backup::BackupOptions options;
  /// Where this account remembers its backups.
  std::string state_folder;
  /// For files that come back into that folder, if not their own.
  std::optional<Time> time_of_copies;
  std::string known_as;  ///< See KnownBackup::place.
};

/// $STAGE_OUT and its backup, which no other run may write to for as long as this exists.
class Output {
public:
  Output(OutputRequest request, const NodeDisk& disk, Transport& local, const Log& log);
  Output(const Output&) = delete;
  ~Output();

  /// Makes the folder and takes the lock. Fails as `guard` if a run that is alive has it.
  Status open(const Cancel& cancel);
  /// One run of a backup. It stops when `cancel` is requested, or if the lock is lost.
  Status save(const backup::BackupOptions& options, backup::BackupResult& result,
              Observer& observer, const Cancel& cancel);
  /// Lets go of the lock, and removes the node's folder. Unsaved work is kept, in the folder that
  /// this gives.
  std::optional<std::string> close(bool is_all_saved);

  [[nodiscard]] const OutputRequest& request() const { return request_; }
  [[nodiscard]] bool is_shared() const { return request_.shared_folder.has_value(); }
  [[nodiscard]] const std::string& folder() const { return folder_; }
  [[nodiscard]] Transport& local() const { return local_; }
  [[nodiscard]] State state() const { return {local_, stem_ + ".state"}; }
  /// Both as they are now.
  [[nodiscard]] Result<Resolved> look_at_folder(const Cancel& cancel) const;
  [[nodiscard]] Result<backup::BackupFolder> look_at_backup(const Cancel& cancel) const;
  /// Empty if the backup has yet to be made.
  [[nodiscard]] Result<backup::Snapshots> snapshots(const Cancel& cancel) const;

private:
  struct HeldLock;

  [[nodiscard]] Result<backup::BackupRequest> request_for(const backup::BackupOptions& options,
                                                          const Cancel& cancel) const;
  Status take_lock(const Cancel& cancel);
  Status take_lock_again(const Cancel& cancel);
  [[nodiscard]] backup::Acquaintance acquaintance() const;
  /// Gives its new name. Empty if it holds nothing, or is not ours to move.
  [[nodiscard]] std::optional<std::string> set_folder_aside(const std::string& ending) const;
  void name_unsaved_folders() const;

  OutputRequest request_;
  Transport& local_;
  const Log& log_;
  /// The start of the names that it has on the node's disk.
  std::string stem_;
  std::string folder_;
  std::unique_ptr<HeldLock> lock_;
  bool is_open_ = false;
  std::uint32_t last_snapshot_ = 0;
};

}  // namespace stage::exec
