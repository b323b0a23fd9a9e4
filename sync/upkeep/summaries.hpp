#pragma once

#include "sync/store/catalog.hpp"

namespace stage::backup {

struct SnapshotSummary : Snapshot {
  /// Of its tree. Links count as files.
  std::uint64_t files = 0;
  std::uint64_t bytes = 0;
};

std::vector<SnapshotSummary> summarize(const Catalog& catalog);

}  // namespace stage::backup
