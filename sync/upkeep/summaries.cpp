#include "sync/upkeep/summaries.hpp"

#include <algorithm>

namespace stage::backup {

std::vector<SnapshotSummary> summarize(const Catalog& catalog) {
  std::vector<SnapshotSummary> summaries;
  for (const auto& [number, snapshot] : catalog.annals().snapshots) summaries.push_back({snapshot});
  // Each first holds how it differs from the one before. That may wrap, and the sum wraps back.
  for (const History& history : catalog.histories()) {
    for (const Version& version : history) {
      const auto first = std::ranges::lower_bound(summaries, version.first, {}, &Snapshot::number);
      const auto after = std::ranges::upper_bound(summaries, version.last, {}, &Snapshot::number);
      if (version.kind == Kind::folder || first == after) continue;
      ++first->files;
      first->bytes += version.stamp.size;
      if (after == summaries.end()) continue;
      --after->files;
      after->bytes -= version.stamp.size;
    }
  }
  for (std::size_t i = 1; i < summaries.size(); ++i) {
    summaries[i].files += summaries[i - 1].files;
    summaries[i].bytes += summaries[i - 1].bytes;
  }
  return summaries;
}

}  // namespace stage::backup
