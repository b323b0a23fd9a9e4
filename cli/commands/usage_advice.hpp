#pragma once

#include "places/saved_files.hpp"
#include "sync/usage/culprits.hpp"

namespace stage::cli {

/// Why, and the command to type.
struct Advice {
  std::string reason;
  std::string command;
};

/// Saving what the purge is about to take comes before freeing room.
std::vector<Advice> advice_for_folder(const Usage& usage, Heavy by, const OpenFolder& folder,
                                      const BackupsOfAFolder& backups);
/// The prune that would free the most.
std::vector<Advice> advice_for_backup(const BackupUsage& room, const Place& backup);

}  // namespace stage::cli
