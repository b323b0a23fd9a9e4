#pragma once

#include "sync/backup/store.hpp"

namespace stage::backup {

/// A backup that is to be read.
struct BackupFolder {
  Transport& place;
  Resolved root;
  std::string shown;  ///< What to call it in a message.
  bool reads_everything = false;
};

/// Loads the backup and calls `use`, and does both again after a lost link.
Status with_store(const BackupFolder& backup, Observer& observer, const Cancel& cancel,
                  const std::function<Status(Store&)>& use);

}  // namespace stage::backup
