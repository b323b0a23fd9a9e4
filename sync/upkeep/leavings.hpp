#pragma once

#include "sync/store/displace.hpp"
#include "sync/upkeep/retention.hpp"

namespace stage::backup {

/// What the rows that a prune drops leave behind, besides garbage.
struct Leavings {
  /// Files under their own names, of the versions that go.
  Spool<Displacement> files;
  /// The deepest first.
  std::deque<std::string> folders;
  /// The packs that have something of an erased path: its content, or its name.
  std::set<PackId> packs;
};

/// Before the store's catalog is replaced. It names what --forget matches but may not remove, as
/// the backup did not write it.
Result<Leavings> find_leavings(const Store& store, const Retained& retained, const Endpoints& ends);

}  // namespace stage::backup
