#pragma once

#include "places/lookup.hpp"
#include "sync/backup/store.hpp"

namespace stage::cli {

/// Loads the backup and calls `use`, and does both again after a lost link.
Status with_store(const OpenFolder& backup, Observer& observer, const Cancel& cancel,
                  const std::function<Status(backup::Store&)>& use, bool reads_everything = false);

}  // namespace stage::cli
