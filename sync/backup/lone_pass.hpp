#pragma once

#include "sync/backup/upload_pass.hpp"

namespace stage::backup {

/// An UploadPass for hidden files, each of which gets a pack. Says whether all fitted.
Result<bool> send_in_lone_packs(BackupRun& run, std::vector<Sending*> uploads, bool last_try);

}  // namespace stage::backup
