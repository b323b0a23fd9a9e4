#pragma once

#include "exec/out/output.hpp"

namespace stage::exec {

/// What a backup says of the folder that is about to be filled from it, beyond its files.
struct LastSave {
  bool exists = false;
  /// The folders that are to come back, and that no finished save has had.
  std::set<std::string> perhaps_half_saved;
  /// The links that spell out an earlier allocation's folder, with what they should lead to now.
  ByName<std::string> moved_links;
  /// A checkpoint of which the folder has an older version than the backup, if there is any.
  std::optional<std::string> outdated;
  /// By series, each checkpoint that is kept, with the last snapshot that had it. The latest first.
  ByName<std::set<std::pair<std::uint32_t, std::string>, std::greater<>>> checkpoints;
};

Result<LastSave> read_last_save(const Output& output, const backup::BackupFolder& backup,
                                const Cancel& cancel);

}  // namespace stage::exec
