#pragma once

#include "sync/backup/upload_pass.hpp"

namespace stage::backup {

/// An UploadPass for files that get their own names. Says whether all fitted.
Result<bool> send_under_own_names(BackupRun& run, std::vector<Sending*> uploads, bool last_try);

}  // namespace stage::backup
