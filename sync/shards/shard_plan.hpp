#pragma once

#include <set>

#include "sync/backup/store_writer.hpp"
#include "sync/shards/shards.hpp"

namespace stage::backup {

/// One shard to be written.
struct ShardPlan {
  std::uint32_t number = 0;
  const Shard* old = nullptr;
  std::vector<std::string> from_source;
  /// Members that the source no longer offers, and that stay.
  std::vector<const Member*> carried;
  std::map<std::string, Effect> effects;
};

/// Compares a folder with its shards, and works out which to write. It changes nothing.
class ShardPlanner {
public:
  ShardPlanner(const Endpoints& ends, const Mapping& mapping, const SyncOptions& options,
               std::uint64_t shard_size)
      : ends_(ends),
        mapping_(mapping),
        folder_(mapping.destination.path),
        options_(options),
        shard_size_(shard_size) {}

  /// Fills the three members below, unless the guard on deletions objects.
  Status make();
  [[nodiscard]] Demand demand() const;
  [[nodiscard]] Location location_of(const Pack& pack, const Member& member) const;

  ShardSet stored;
  Tree source;
  std::vector<ShardPlan> shards;

private:
  Status survey();
  Status find_damage();
  [[nodiscard]] bool is_current(const Pack& pack, const Member& member, const Entry& now) const;
  void plan_member(const Shard& shard, const Member& member, ShardPlan& plan);
  void plan();

  const Endpoints& ends_;
  const Mapping& mapping_;
  const std::string& folder_;
  const SyncOptions& options_;
  const std::uint64_t shard_size_;
  ByName<Digest> digests_;
  std::set<const Member*> damaged_;
  std::uint64_t members_ = 0;
  std::uint64_t source_files_ = 0;
  std::uint64_t removals_ = 0;
  std::uint64_t unchanged_ = 0;
  std::uint64_t extra_ = 0;
};

}  // namespace stage::backup
