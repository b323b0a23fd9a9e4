#pragma once

#include "sync/backup/swap.hpp"

namespace stage::backup {

/// Tries each once, and says whether all fitted. Before the last try, one that changes while it is
/// read is left for the next.
Result<bool> try_sending(BackupRun& run, std::vector<Sending*> uploads, bool last_try);

}  // namespace stage::backup
