#pragma once

#include "sync/plan/run.hpp"

namespace stage {

/// Lets us write in read-only folders. close_folders() puts their modes back.
Status open_folders(Run& run);
Status make_folders(Run& run);
/// Whether all could be made. Those that could not are left as they were.
Result<bool> try_making_folders(const Run& run, const std::vector<Step*>& folders);
/// Sets their modes and times. It comes last, since every change inside a folder moves its time.
Status close_folders(Run& run);

}  // namespace stage
