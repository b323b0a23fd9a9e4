#pragma once

#include "sync/packs/packs.hpp"
#include "sync/state/folder_lock.hpp"
#include "sync/store/store.hpp"

namespace stage::backup {

struct NewFolder {
  std::string path;
  std::uint16_t mode = 0700;

  auto fields() { return std::tie(path, mode); }
};

/// How the files in a backup's own folder are written.
FileStyle style_of(const Store& store);

/// A store, with the right to change it. Paths are below its root.
class StoreWriter {
public:
  /// With `removes_for_good`, nothing goes to a trash.
  StoreWriter(Store& its_store, FolderLock& its_lock, Observer& its_observer,
              bool removes_for_good = false);

  /// Whether the backup lies in a project's folder.
  [[nodiscard]] bool is_shared() const { return shared_; }
  /// For a pack, which may be narrower still.
  [[nodiscard]] FileStyle style() const { return style_of(store); }
  /// For a file that has names from all over the source.
  [[nodiscard]] WriteTarget target_for_names(std::string_view path) const;
  /// The source has names that the project's group cannot see, so the manifests are closed to it.
  Status keep_names_private(const Cancel& cancel);

  /// A folder must come after its parent. Those that cannot be made go to `failed`.
  Status make_folders(const std::vector<NewFolder>& folders,
                      const std::function<void(const std::string&, const Error&)>& failed,
                      const Cancel& cancel) const;
  /// Also closes those that are open to too many.
  Status make_own_folders(const Cancel& cancel) const;
  /// Removes temporary files, and writes the indexes and key files that were lost.
  Status tidy(const Cancel& cancel) const;

  /// Fails as `guard` if the lock is no longer ours, or another run has written a manifest.
  Status confirm_alone(const Cancel& cancel) const;
  /// Removes files as long as that holds. Any that cannot be removed is reported.
  Status remove(const Spool<std::string>& paths, const Cancel& cancel) const;

  Store& store;
  FolderLock& lock;
  Observer& observer;

private:
  bool removes_for_good_;
  bool shared_;
  bool names_are_private_ = false;
};

/// Whether a backup at `root` belongs to a project, though its own folder may be closed to it.
bool is_in_a_project(const Resolved& root);

/// Takes from the group and from others what `widest` does not give them. Empty if that is nothing.
std::optional<std::uint16_t> narrowed(std::uint16_t mode, std::uint16_t widest);

/// Fails as `guard` while a push is making the store a copy of another.
Status refuse_unfinished_copy(const Store& store);

}  // namespace stage::backup
