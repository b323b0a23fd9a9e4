#pragma once

#include "sync/backup/backup_run.hpp"

namespace stage::backup {

/// Sends the files that keep their own names. What does not fit goes to BackupRun::unfitted.
Status send_plain(BackupRun& run, const Spool<PlainUpload>& uploads);

}  // namespace stage::backup
