#pragma once

#include "sync/backup/backup_run.hpp"

namespace stage::backup {

/// Once the uploads have been tried: gives each database and its side files their names and records
/// them, if they are of one moment. Otherwise they are captured and sent again. Where that fails
/// too, it is reported, and the backup keeps what it had.
Status settle_databases(BackupRun& run);

}  // namespace stage::backup
