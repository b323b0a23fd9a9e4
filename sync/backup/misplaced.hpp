#pragma once

#include "sync/backup/backup.hpp"

namespace stage::backup {

/// Fails as `guard` if the destination lies inside another backup, or if the two places seem
/// swapped.
Status refuse_misplaced(const BackupRequest& request, const Cancel& cancel);

/// For a backup that this machine has written to. Fails as `guard` if even its parent has gone.
Status refuse_missing_disk(const Resolved& root);
/// The same, if the way to a backup that does not exist is a link that leads nowhere.
Status refuse_dangling_link(Transport& place, const Resolved& root, const Cancel& cancel);

}  // namespace stage::backup
