#include "sync/upkeep/standing.hpp"

namespace stage::backup {
namespace {

Standing::Holdings count_holdings(const Catalog& catalog) {
  Standing::Holdings holdings;
  for (const History& history : catalog.histories()) {
    const Version& last = history.back();
    if (last.kind == Kind::folder || last.is_retired() || last.is_dropped()) continue;
    ++(last.is_live() ? holdings.files : holdings.lost);
    holdings.bytes += last.is_live() && last.is_file() ? last.stamp.size : 0;
    holdings.lost_with_most += last.fate == Fate::lost_with_most ? 1 : 0;
  }
  return holdings;
}

}  // namespace

Standing standing_of(const Store& store, const Standing::Holdings& known) {
  const Annals annals = store.catalog.annals();
  Standing standing{.is_damaged = !store.losses.empty() || !store.inventory.damage_notes.empty()};
  for (const auto& [number, snapshot] : annals.snapshots) {
    if (!snapshot.source.empty()) standing.source = snapshot.source;
    if (snapshot.is_complete() && !snapshot.is_a_removal) standing.saved_at = snapshot.time;
  }
  for (const Visit& visit : store.inventory.visits) {
    if (!visit.is_a_check()) {
      standing.saved_at = std::max(standing.saved_at, visit.time);
    } else if (visit.counts_for(store) && visit.time >= standing.last_check.value_or(visit).time) {
      standing.last_check = visit;
    }
  }
  const bool has_an_id = !annals.lineage.empty() && !store.catalog.has_unwritten();
  const std::uint64_t manifest = has_an_id ? annals.lineage.rbegin()->second : 0;
  standing.holdings =
      manifest != 0 && manifest == known.manifest ? known : count_holdings(store.catalog);
  standing.holdings.manifest = manifest;
  return standing;
}

Standing standing_after_a_run(const Store& store, const Standing::Holdings& known,
                              const Cancel& cancel) {
  Standing standing = standing_of(store, known);
  const std::int64_t now = wall_clock().seconds;
  // Runs that follow each other closely write nothing.
  if (now - std::exchange(standing.saved_at, now) >= kHour && store.exists())
    note_visit(store, Visit::Of::backup, cancel);
  return standing;
}

}  // namespace stage::backup
