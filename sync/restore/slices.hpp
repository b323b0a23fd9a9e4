#pragma once

#include "sync/restore/wanted.hpp"

namespace stage::backup {

/// As many items as the engine is given at once, each with the folders above it.
struct Slice {
  ByName<WantedItem> items;
  /// Its folders that the last slice has too, and that are finished only then.
  std::set<std::string> unfinished_folders;
  bool is_last = false;
};

/// The last slice has all that is entangled, and the markers that have to wait for other slices.
Status for_each_slice(const Spool<WantedItem>& items, std::size_t slice_size,
                      const IgnoreRules& markers, const std::function<Status(Slice)>& restore);

}  // namespace stage::backup
