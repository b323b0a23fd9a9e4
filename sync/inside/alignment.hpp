#pragma once

#include "sync/store/store.hpp"

namespace stage {

/// Which part of a backup stands for which folder or file of a place.
struct Alignment {
  std::string real_path;
  std::string part;
  /// The backup's last run names this path as its source's. Otherwise it is a guess.
  bool is_the_source = false;

  /// Empty if the backup has no place for it.
  [[nodiscard]] std::optional<std::string> in_backup(std::string_view path) const;
};

/// For `real_path`, which may lie in the backup's source or above it. A path that is neither is
/// taken for the longest end of it that the backup has, or else for the whole. `part` is what the
/// user gave, if anything.
Alignment align(const backup::Store& store, const std::string& part, const Transport& place,
                const std::string& real_path);

}  // namespace stage
