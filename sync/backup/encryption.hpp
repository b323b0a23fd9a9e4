#pragma once

#include "sync/backup/backup.hpp"

namespace stage::backup {

/// For --encrypt. Makes `root` an encrypted backup that the user can open, unless it is one, and
/// leaves `lock` held if it did. Fails as `guard` if it is a plain backup.
Status begin_encrypted(const BackupRequest& request, FolderLock& lock, Resolved& root,
                       Observer& observer, const Cancel& cancel);

/// Finds the keys of the backup at `root`, if it is encrypted. This machine then keeps the job key.
Status unlock_to_write(const BackupRequest& request, const Resolved& root, Observer& observer,
                       const Cancel& cancel);

/// Fails as `usage` if the backup is, or is to be, encrypted and files are to keep their names.
Status refuse_own_names(const BackupRequest& request);

}  // namespace stage::backup
