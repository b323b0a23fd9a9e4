#pragma once

#include "sync/backup/backup_run.hpp"

namespace stage::backup {

/// Sends the small files in packs. It leaves unsent only what did not fit.
Status send_packs(BackupRun& run);

}  // namespace stage::backup
