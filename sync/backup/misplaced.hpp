#pragma once

#include "sync/backup/backup.hpp"

namespace stage::backup {

/// Fails as `guard` if the destination lies inside another backup, or if the two places seem
/// swapped.
Status refuse_misplaced(const BackupRequest& request, const Cancel& cancel);

}  // namespace stage::backup
