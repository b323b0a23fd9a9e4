#include "sync/shards/shard_folder.hpp"

#include "base/paths.hpp"
#include "base/temporary_names.hpp"
#include "sync/copy/whole_files.hpp"
#include "sync/safety/checks.hpp"
#include "sync/state/locks.hpp"

namespace stage {

ShardFolder::ShardFolder(const ShardTarget& target, const ShardSet& set)
    : target_(target),
      place_(target.ends.destination),
      cancel_(target.ends.cancel),
      set_(set),
      marked_(find_entry(set.listing, kShardsUnfinished) != nullptr) {
  for (const auto& [number, shard] : set.shards)
    list_.shards[shard.id] = listed(shard.pack.members);
}

std::string ShardFolder::at(std::string_view name) const { return join_path(target_.folder, name); }

Status ShardFolder::tidy(const std::set<std::string, std::less<>>& our_writers) {
  std::vector<std::string> litter;
  for (const Entry& entry : set_.listing) {
    const auto writer = writer_of_temporary(entry.name);
    if (writer && (our_writers.contains(*writer) || *writer == lock_writer() ||
                   is_abandoned(entry.stamp.mtime.seconds, wall_clock().seconds)))
      litter.push_back(at(entry.name));
  }
  for (const std::string& name : backup::orphaned_indexes(set_.listing)) {
    if (name.starts_with("shard-")) litter.push_back(at(name));
  }
  std::vector<const Shard*> rebuilt;
  for (const auto& [number, shard] : set_.shards) {
    // An index of version 1 would hide the loss of the list that this run writes.
    if (!shard.pack.bad_index && shard.pack.index_version == backup::kListedIndexVersion) continue;
    litter.push_back(at(shard.pack.name) += backup::kIndexSuffix);
    rebuilt.push_back(&shard);
  }
  // An index without its shard may be the only sign that the set is not whole.
  if (!litter.empty()) STAGE_TRY(mark_unfinished());
  STAGE_TRY(remove_own_files(place_, litter, cancel_));
  for (const Shard* shard : rebuilt) {
    STAGE_TRY(write_index(place_, at(shard->pack.name), shard->pack, target_.style, cancel_));
  }
  for (const Shard& old : set_.superseded) {
    if (const auto tar = Checks::superseded(old, set_.shards.at(old.id.number)))
      STAGE_TRY(remove_shard(old.id, *tar));
  }
  return {};
}

Status ShardFolder::mark_unfinished() {
  if (std::exchange(marked_, true)) return {};
  const auto written = write_whole(place_, target_.style.target(at(kShardsUnfinished)),
                                   kShardsUnfinishedText, cancel_);
  return written ? Status{} : written.error().within("cannot write in the folder of shards");
}

Status ShardFolder::take(const ShardPlan& plan, WrittenShard written) {
  const bool emptied = written.members.empty();
  if (!emptied) list_.shards.emplace(plan.id, std::move(written.members));
  if (!written.old_tar) return {};
  list_.shards.erase(plan.old->id);
  if (!emptied) return remove_shard(plan.old->id, *written.old_tar);
  emptied_.emplace(plan.old->id, std::move(*written.old_tar));
  return {};
}

// The tar first: an index without its tar is litter, but a tar without its index is read again.
Status ShardFolder::remove_shard(ShardId id, const Evidence& tar) {
  const auto removed = apply_one(place_, Change::remove(tar), cancel_);
  if (!removed && !removed.is(ErrorKind::not_found))
    return removed.error().within("cannot delete " + id.name());
  return remove_own_files(place_, {at(id.name()) += backup::kIndexSuffix}, cancel_);
}

Status ShardFolder::store_list() {
  STAGE_ASSIGN(const std::string bytes, shard_list_bytes(list_));
  WriteTarget file = target_.style.target(at(kShardList));
  if (const Entry* old = find_entry(set_.listing, kShardList))
    file.replaces = Checks::own_file(file.path, *old);
  STAGE_TRY(target_.may_publish());
  const auto written = write_whole(place_, std::move(file), bytes, cancel_);
  return written ? Status{} : written.error().within("cannot write the list of shards");
}

Status ShardFolder::close(ByName<ShardId> lost, bool finished) {
  list_.lost = std::move(lost);
  if (!finished) STAGE_TRY(mark_unfinished());
  if (set_.list != list_) STAGE_TRY(store_list());
  for (const auto& [id, tar] : emptied_) STAGE_TRY(remove_shard(id, tar));
  const auto mark = Checks::own_file(at(kShardsUnfinished));
  if (!finished || !marked_ || !mark) return {};
  Change removal = Change::remove(*mark);
  removal.permanent = true;
  const auto removed = apply_one(place_, std::move(removal), cancel_);
  return removed ? Status{} : removed.error().within("cannot mark the shards as finished");
}

}  // namespace stage
