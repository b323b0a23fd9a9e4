#pragma once

#include "sync/backup/backup_run.hpp"

namespace stage::backup {

/// Sends what the run's plan says, and commits it. `ready` succeeds once the run has the lock and
/// the backup has its own folders. Even an interrupted run commits what it has sent.
Status carry_out(BackupRun& run, const Survey& survey, const Tree& plain,
                 const std::shared_future<Status>& ready);

/// Whether that would change nothing at all.
bool has_nothing_to_do(const Store& store, const Tree& plain, const BackupPlan& plan,
                       const BackupOptions& options);

}  // namespace stage::backup
