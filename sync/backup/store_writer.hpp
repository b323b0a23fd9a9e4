#pragma once

#include "sync/backup/store.hpp"
#include "sync/copy/whole_files.hpp"
#include "sync/packs/pack_writer.hpp"
#include "sync/state/folder_lock.hpp"

namespace stage::backup {

/// The changes that a run with the lock makes to a store's own folder.
class StoreWriter {
public:
  StoreWriter(Store& store, FolderLock& lock, Observer& observer, bool removes_for_good = false);

  [[nodiscard]] const FileStyle& style() const { return style_; }
  /// Whether the backup lies in a project's folder.
  [[nodiscard]] bool is_shared() const { return shared_; }

  /// Makes the missing ones of `paths`, relative to the root, and their parents before them.
  /// Those that fail go to `failed`.
  Status make_folders(const std::set<std::string>& paths,
                      const std::function<void(const std::string&, const Error&)>& failed,
                      const Cancel& cancel);
  Status make_own_folders(const Cancel& cancel);
  /// Stores the indexes that had to be rebuilt.
  Status mend_indexes(const Cancel& cancel);

  /// Writes the store's manifest under `id`, then removes the earlier revisions of that snapshot.
  Status write_manifest(SnapshotId id, const Cancel& cancel);
  /// The same, for a manifest that has been turned into bytes and may be changing meanwhile.
  Status publish_manifest(SnapshotId id, std::string_view bytes, const Cancel& cancel);
  /// The id under which snapshot `number` would next be written.
  [[nodiscard]] SnapshotId next_revision(std::uint32_t number) const;

  /// Removes files by their full paths, provided that the lock is still ours and no newer snapshot
  /// has appeared. Gives how many could not be removed, each of which is reported.
  Result<std::size_t> remove(const std::vector<std::string>& paths, const Cancel& cancel);
  /// Removes the versions and whole packs that the manifest does not need. Gives the bytes freed.
  Result<std::uint64_t> collect_garbage(const Cancel& cancel);

  /// Fails as `guard` if the lock is no longer ours, or another run has written a snapshot.
  Status confirm_alone(const Cancel& cancel);

private:
  Store& store_;
  FolderLock& lock_;
  Observer& observer_;
  bool removes_for_good_;
  bool shared_;
  FileStyle style_;
};

/// Full paths and sizes of the versions, and the packs with their indexes, that `needed` has no use
/// for.
std::vector<std::pair<std::string, std::uint64_t>> garbage_in(const Store& store,
                                                              const DigestSet& needed);

}  // namespace stage::backup
