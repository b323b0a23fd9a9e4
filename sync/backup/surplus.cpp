#include "sync/backup/surplus.hpp"

#include <algorithm>

namespace stage::backup {

Surplus surplus_in(const Catalog& catalog, const BackupOptions& options) {
  const std::set<std::uint32_t> pinned = options.retention.pinned_in(catalog.annals().snapshots);
  Surplus surplus;
  for (History& history : catalog.histories()) {
    if (history.size() == 1) continue;
    std::set<Digest> kept;
    for (const Version& version : history) {
      if (!version.is_replaced() || version.last_among(pinned))
        kept.insert({version.digest, stand_in_for(history, version).digest});
    }
    const auto newest_cut =
        std::find_if(history.rbegin(), history.rend(), std::mem_fn(&Version::is_cut));
    if (newest_cut != history.rend()) kept.insert(newest_cut->digest);
    // The newest whole one is among those above.
    std::size_t room = options.keep_versions.value_or(history.size() + 1) - 1;
    for (auto version = history.rbegin(); version != history.rend() && room > 0; ++version) {
      if (version->has_content() && !version->is_cut() && kept.insert(version->digest).second)
        --room;
    }
    for (const Version& version : history) {
      if (kept.contains(version.digest)) kept.insert(version.body().digest);
    }
    std::set<Digest> dropped;
    for (Version& version : history) {
      if (!version.has_content() || kept.contains(version.digest)) continue;
      dropped.insert(version.digest);
      version.stored = {Stored::In::dropped};
    }
    // A start's row may have led to its bytes by way of a version that goes.
    for (const Version& version : history) {
      if (dropped.contains(version.digest) || (!dropped.empty() && version.is_a_start()))
        surplus.rows.add(version);
    }
    surplus.versions += dropped.size();
  }
  return surplus;
}

std::optional<std::uint64_t> foresee_prune(const Store& store, const BackupOptions& options) {
  const Retention& retention = options.retention;
  if ((retention.rotated == 0 && !retention.thins()) || has_a_damaged_snapshot(store))
    return std::nullopt;
  const Retained retained = apply_retention(store.catalog, retention, wall_clock().seconds);
  if (retained.dropped.empty() && retained.annals.snapshots.size() == store.snapshots().size())
    return std::nullopt;
  std::uint64_t versions = 0;
  for (const auto& row : retained.dropped.read()) versions += row.with_its_content ? 1 : 0;
  return versions;
}

bool has_a_damaged_snapshot(const Store& store) {
  return std::ranges::any_of(store.snapshots(), [](const auto& snapshot) {
    return snapshot.second.state == Snapshot::State::damaged;
  });
}

}  // namespace stage::backup
