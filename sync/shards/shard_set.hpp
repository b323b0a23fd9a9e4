#pragma once

#include "sync/packs/archive.hpp"
#include "sync/packs/packs.hpp"
#include "sync/shards/shard_list.hpp"

namespace stage {

struct Shard {
  ShardId id;
  backup::Pack pack;
  std::string tar_path;
  Entry tar;
  bool cut_short = false;  ///< It has no index, and its tar cannot be read to the end.

  [[nodiscard]] backup::Location location_of(const backup::Member& member) const {
    return {tar_path, member.offset};
  }
};

/// What a folder of shards holds, held against its list.
struct ShardSet {
  Listing listing;
  /// The latest generation of each, by number.
  std::map<std::uint32_t, Shard> shards;
  /// Earlier generations that a stopped run left.
  std::vector<Shard> superseded;
  /// Empty if there is none, or it cannot be read.
  std::optional<ShardList> list;
  /// Members that the list names and no shard has, with the shard that had them.
  ByName<ShardId> lost;
  /// The files that show the set to be unfinished or incomplete, and why.
  std::vector<Problem> flaws;
  /// Tars that have a shard's name but cannot be taken for one. They are left alone.
  std::vector<Problem> strangers;
  /// The latest generation of every number that a file or the list has.
  std::map<std::uint32_t, std::uint32_t> names_taken;

  [[nodiscard]] bool is_whole() const { return flaws.empty() && strangers.empty() && lost.empty(); }
  /// Whatever keeps it from being whole.
  [[nodiscard]] std::vector<Problem> problems() const;
  /// Without a list, as in version 1, a gap may be a shard that was emptied or one that was lost.
  [[nodiscard]] bool has_unexplained_gap() const;
  /// Every member, with where it lies. Of two with one path, the later shard's counts.
  [[nodiscard]] ByName<backup::ArchivedItem> items() const;
};

/// An index that is lost or damaged is rebuilt in memory, from its tar.
Result<ShardSet> read_shards(Transport& place, const std::string& folder, Observer& observer,
                             const Cancel& cancel);

/// For a member of ShardSet::lost.
Error lost_with(ShardId shard);

}  // namespace stage
