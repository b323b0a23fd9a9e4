#pragma once

#include "sync/backup/backup_run.hpp"

namespace stage::backup {

/// Sends the files that keep their own names. It leaves unsent only what did not fit.
Status send_plain(BackupRun& run);

}  // namespace stage::backup
