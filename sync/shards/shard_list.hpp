#pragma once

#include "sync/packs/item.hpp"
#include "sync/state/record.hpp"

// The files in a folder of shards, and the list that says which shards it should have. See
// docs/backup-format.md.
namespace stage {

constexpr std::string_view kShardList = "shards.list.zst";
constexpr std::string_view kShardsLock = "shards.lock";
/// There from a push's first change until one has packed all that it should.
constexpr std::string_view kShardsUnfinished = "shards.unfinished";
constexpr std::string_view kShardsUnfinishedText = "stage-unfinished\t1\n";

struct ShardId {
  std::uint32_t number = 0;      ///< 0 if it is not known.
  std::uint32_t generation = 1;  ///< Rises each time that the shard is rewritten.

  /// Without a suffix: "shard-000007", and then "shard-000007.2".
  [[nodiscard]] std::string name() const;
  static std::optional<ShardId> parse(std::string_view name);
  auto operator<=>(const ShardId&) const = default;
};

/// A member's path and digest. They name what a lost shard held, and check a rebuilt index.
using ListedMembers = std::vector<std::pair<std::string, Digest>>;
ListedMembers listed(const std::vector<backup::Member>& members);

struct ShardList {
  std::map<ShardId, ListedMembers> shards;
  /// Members of a shard that was lost, and that have not been packed again.
  ByName<ShardId> lost;

  bool operator==(const ShardList&) const = default;
};

/// Fails as `usage` if it is of a later version.
Result<ShardList> read_shard_list(Transport& place, const std::string& path, const Entry& seen,
                                  const Cancel& cancel);
Result<std::string> shard_list_bytes(const ShardList& list);

}  // namespace stage
