#pragma once

#include "sync/upkeep/standing.hpp"

namespace stage::backup {

/// What this machine last saw of a backup that it has made, so that `status` needs no login.
struct KnownBackup {
  std::string file;   ///< Where this is kept.
  std::string place;  ///< As it can be typed in any folder.
  /// The Transport::identity() of its source's place.
  std::string source_account;
  std::uint64_t files_failed = 0;  ///< In the last run.
  Standing standing;

  /// Fails as `usage` if it is of a later version.
  static Result<KnownBackup> read(const std::string& file);
  /// If that cannot be done, it is only forgotten.
  void write() const;
};

/// By their places. One that cannot be read is passed over.
std::vector<KnownBackup> known_backups(const std::string& state_folder);

}  // namespace stage::backup
