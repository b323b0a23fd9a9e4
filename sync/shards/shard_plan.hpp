#pragma once

#include "sync/plan/run.hpp"
#include "sync/shards/shard_set.hpp"

// Sorts a plan's steps into shards. What happens to each member is for decide() to say.
namespace stage {

/// One member of a shard that is to be written.
struct Slot {
  Step* step = nullptr;                 ///< Null if the plan does not cover it.
  const backup::Member* old = nullptr;  ///< Null if it is new.
  bool shadowed = false;                ///< A later shard has a member of its path, which counts.

  /// Otherwise the old member is carried over, or removed.
  [[nodiscard]] bool comes_from_source() const;
  [[nodiscard]] bool is_removed() const { return step != nullptr && step->is(Verdict::remove); }
  /// Whether it is a reason to write its shard.
  [[nodiscard]] bool changes() const;
};

struct ShardPlan {
  ShardId id;
  const Shard* old = nullptr;
  std::vector<Slot> slots;
};

/// Gives each step what the indexes say of its member, so that no shard need be read.
void add_index_facts(Run& run, const ShardSet& set);

/// Shards to rewrite come first. New members go to new shards, in name order.
/// In a project, new private files get shards of their own, so that the group can read the others.
std::vector<ShardPlan> plan_shards(Run& run, const ShardSet& set, bool in_project);

/// The most that a tar may allow if it holds the step's source.
std::uint16_t widest_mode_for(const Step& step);

/// The room that the new shards take.
Demand demand_of(const std::vector<ShardPlan>& shards);

}  // namespace stage
