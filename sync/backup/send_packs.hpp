#pragma once

#include "sync/backup/backup_run.hpp"

namespace stage::backup {

/// Sends the small files in packs. What does not fit goes to BackupRun::unfitted.
Status send_packs(BackupRun& run, Spool<Upload> uploads);

}  // namespace stage::backup
