#pragma once

#include "places/lookup.hpp"
#include "sync/usage/measure.hpp"

namespace stage {

/// What some backups hold of one folder.
struct BackupsOfAFolder {
  SavedFiles files;
  /// By the real path that each stands for.
  std::map<std::string, Place> places;

  /// The innermost that stands for this real path. Null if none does.
  [[nodiscard]] const Place* backup_of(std::string_view path) const;
};

/// Reads the backups in or below the places that were `given`, or else those of this folder that
/// this machine has made. One of those that cannot be read is only a note.
Result<BackupsOfAFolder> read_backups_of(const OpenFolder& folder,
                                         const std::vector<std::string>& given,
                                         const std::string& state_folder, Places& places,
                                         Observer& observer);

}  // namespace stage
