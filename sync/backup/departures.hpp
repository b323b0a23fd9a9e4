#pragma once

#include "sync/backup/backup_run.hpp"

namespace stage::backup {

/// Marks in the catalog why each name went since the last finished run, and tells the result. That
/// depends on what has arrived, so the catalog must have this run's rows.
Status judge_the_run(BackupRun& run, const Survey& survey, const Cancel& cancel);

}  // namespace stage::backup
