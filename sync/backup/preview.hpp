#pragma once

#include "sync/backup/backup_run.hpp"

namespace stage::backup {

/// Says what carry_out() would do.
Status preview(BackupRun& run, const Survey& survey);

}  // namespace stage::backup
