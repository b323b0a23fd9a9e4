#include "sync/store/traces.hpp"

#include "sync/store/locate.hpp"
#include "sync/store/plain_files.hpp"

namespace stage::backup {
namespace {

constexpr std::size_t kMostLookedAt = 200;

/// Only a run keeps a live version and then puts another file under its name.
Result<bool> has_replaced_a_live_version(const Store& store, const Cancel& cancel) {
  std::vector<History> kept;
  std::vector<Change> looks;
  for (auto next = store.catalog.histories();
       next.front() != nullptr && kept.size() < kMostLookedAt; next.pop()) {
    const Version& newest = next.front()->back();
    if (!newest.is_live() || newest.stored.in != Stored::In::own_name ||
        !is_in_versions(store, newest.digest, newest.stamp.size))
      continue;
    looks.push_back(Change::inspect(store.at(newest.path)));
    kept.push_back(*next.front());
  }
  // One that only has another time, as after a careless copy, is told by reading it.
  std::vector<std::optional<Digest>> contents(kept.size());
  Hashing hashing;
  const auto looked = [&](std::size_t index, const Result<Outcome>& found) {
    if (found && found->entry.kind == Kind::file &&
        holder_of(kept[index], found->entry) != &kept[index].back())
      hashing.add({looks[index].path, found->entry}, contents[index]);
  };
  STAGE_TRY(store.place.apply(looks, looked, cancel));
  Observer silent;
  Throttle unlimited(0);
  STAGE_TRY(hashing.run(store.place, {store.place, store.place, silent, unlimited, cancel}));
  for (std::size_t i = 0; i < kept.size(); ++i) {
    if (contents[i] && contents[i] != kept[i].back().digest) return true;
  }
  return false;
}

}  // namespace

// A run marks itself unfinished before it changes anything, and takes that back after its manifest.
Result<bool> has_traces_of_a_lost_run(const Store& store, const Cancel& cancel) {
  const Inventory& inventory = store.inventory;
  if (inventory.copying_after || inventory.unfinished.contains(0)) return false;
  const std::uint32_t packed =
      inventory.packs.empty() ? 0 : inventory.packs.rbegin()->first.snapshot;
  const bool is_ahead = packed > store.newest_snapshot();
  // In version 1, later packs are taken up like a killed run's.
  if (is_ahead && store.is_version_1) return false;
  if (is_ahead && !inventory.unfinished.contains(packed)) return true;
  if (!inventory.unfinished.empty() || inventory.versions.all().empty()) return false;
  return store.catalog.layers.empty() ? true : has_replaced_a_live_version(store, cancel);
}

}  // namespace stage::backup
