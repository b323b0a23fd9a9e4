#pragma once

#include "sync/store/store.hpp"

namespace stage::backup {

/// A backup that is to be read.
struct BackupFolder {
  BackupFolder(std::shared_ptr<Vault> its_vault, Resolved its_root)
      : vault(std::move(its_vault)), root(std::move(its_root)) {}
  BackupFolder(Transport& its_place, const Resolved& its_root, std::string its_name,
               std::shared_ptr<Keyring> keyring)
      : BackupFolder(std::make_shared<Vault>(its_place, its_root.path, std::move(its_name),
                                             std::move(keyring)),
                     its_root) {}

  std::shared_ptr<Vault> vault;
  Resolved root;
  Vault& place = *vault;
  std::string shown = place.shown();  ///< What to call it in a message.
};

/// A loaded store, strays included.
struct Reading {
  const Store& store;
  const Endpoints& ends;
  /// On a second look, the paths whose content seemed missing or damaged.
  const std::set<std::string, std::less<>>* suspects = nullptr;

  [[nodiscard]] bool concerns(std::string_view path) const {
    return suspects == nullptr || suspects->contains(path);
  }
};

struct ReadingOptions {
  Depth depth = Depth::newest_snapshot;
  /// Where what is read goes, if to a place that can lose its link too.
  Transport* destination = nullptr;
  std::uint64_t bytes_per_second = 0;
  bool reads_everything = false;
  /// A manifest that has lost one of its two files is a problem, and not just a note.
  bool is_strict = false;
  /// If content is to be read, what for. See Vault::require_content().
  std::string_view reads_content_for;
};

/// Loads the backup, says which manifests are lost or damaged, and calls `use`. It does so again
/// after a lost link. A reader has no lock, and a writer may move content meanwhile. So what `use`
/// reports as damaged or missing is believed only if the backup has stood still, or on a second
/// look.
Status read_backup(const BackupFolder& backup, const ReadingOptions& options, Observer& observer,
                   const Cancel& cancel, const std::function<Status(const Reading&)>& use);

}  // namespace stage::backup
