#pragma once

#include "sync/backup/backup_run.hpp"

namespace stage::backup {

/// Keeps, or sets aside, the plain files that have to give way.
Status displace(BackupRun& run);

}  // namespace stage::backup
