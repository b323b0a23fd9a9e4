#pragma once

#include "sync/shards/write_shard.hpp"

namespace stage {

/// The files of a folder of shards, but for the writing of tars. Each change leaves a set that a
/// reader either finds whole or knows to be unfinished. Its lock must be held.
class ShardFolder {
public:
  ShardFolder(const ShardTarget& target, const ShardSet& set);

  /// Removes what stopped runs left, and stores the indexes that had to be rebuilt.
  Status tidy(const std::set<std::string, std::less<>>& our_writers);
  Status mark_unfinished();
  /// Takes the shard into the list, and removes the one that it replaces.
  Status take(const ShardPlan& plan, WrittenShard written);
  /// Stores the list, with `lost` in it. `finished` takes the mark away.
  Status close(ByName<ShardId> lost, bool finished);

private:
  [[nodiscard]] std::string at(std::string_view name) const;
  Status remove_shard(ShardId id, const Evidence& tar);
  Status store_list();

  const ShardTarget& target_;
  Transport& place_;
  const Cancel& cancel_;
  const ShardSet& set_;
  ShardList list_;
  /// Shards that have no member left. One that went before the list did would look lost.
  std::map<ShardId, Evidence> emptied_;
  bool marked_;
};

}  // namespace stage
