#pragma once

#include "sync/packs/archive.hpp"
#include "sync/packs/packs.hpp"
#include "sync/sync.hpp"

// A dataset as visible tar shards: push --pack and pull --unpack.
namespace stage::backup {

struct Shard {
  std::uint32_t number = 0;
  std::uint32_t generation = 1;
  Pack pack;
};

/// What a folder of shards holds.
struct ShardSet {
  /// The latest generation of each, by number.
  std::map<std::uint32_t, Shard> shards;
  /// Earlier generations that a stopped run left.
  std::vector<std::string> superseded;
  /// Files that have a shard's name, but no index that can be read.
  std::vector<Problem> unreadable;
  Listing listing;
  std::uint32_t highest_number = 0;
};

std::string shard_name(std::uint32_t number, std::uint32_t generation);

Result<ShardSet> read_shards(Transport& place, const std::string& folder, const Cancel& cancel);

/// Every member, with where it lies. One whose folder has since become a file is reported.
ByName<ArchivedItem> shard_items(const ShardSet& set, const std::string& folder,
                                 Observer& observer);

/// Brings the shards at each mapping's destination up to date with its source, a folder.
Status push_shards(const SyncRequest& request, std::uint64_t shard_size,
                   std::uint64_t& shards_written, Observer& observer, const Cancel& cancel);

}  // namespace stage::backup
