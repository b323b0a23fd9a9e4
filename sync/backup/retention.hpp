#pragma once

#include "sync/backup/store.hpp"

// What a prune keeps. No I/O.
namespace stage::backup {

struct Retention {
  std::size_t last = 0;
  std::size_t daily = 0;
  std::size_t weekly = 0;
  std::size_t monthly = 0;
  IgnoreRules forget;  ///< What these rules match.
  std::optional<std::int64_t> forget_gone_before;

  [[nodiscard]] bool thins() const { return last + daily + weekly + monthly > 0; }
};

struct Retained {
  std::set<std::uint32_t> snapshots;
  std::vector<Version> dropped;
};

/// Takes the versions that are not kept out of `manifest`, the newest.
Retained apply_retention(Manifest& manifest, const std::vector<SnapshotSummary>& snapshots,
                         const Retention& retention);

}  // namespace stage::backup
