#pragma once

#include "sync/store/store.hpp"

namespace stage::backup {

/// What the catalog has no use for. Paths are below the root.
struct Garbage {
  /// Versions, whole packs with their indexes, and notes of damage.
  Spool<std::string> paths;
  std::uint64_t bytes = 0;
  /// For the other packs, how much of each is needed. What two paths share counts twice.
  std::map<PackId, std::uint64_t> needed_of_packs;
};

Garbage garbage_in(const Store& store);

}  // namespace stage::backup
