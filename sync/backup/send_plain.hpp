#pragma once

#include "sync/backup/swap.hpp"

namespace stage::backup {

/// Sends the files that keep their own names. What does not fit goes to BackupRun::unfitted.
Status send_plain(BackupRun& run, const Spool<PlainUpload>& uploads);
/// The same for a few, the smallest first, whose folders are there. Says whether all fitted.
Result<bool> send_together(BackupRun& run, std::vector<Sending> batch);

}  // namespace stage::backup
