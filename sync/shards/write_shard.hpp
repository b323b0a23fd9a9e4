#pragma once

#include "sync/apply/removals.hpp"
#include "sync/shards/shard_plan.hpp"

namespace stage {

/// Where a run's shards go.
struct ShardTarget {
  Endpoints ends;  ///< Its destination is the place itself, and not the archive that shows it.
  std::string folder;
  backup::FileStyle style;
  std::function<Status()> may_publish;
};

struct WrittenShard {
  ListedMembers members;  ///< With none, no tar was written.
  std::optional<Evidence> old_tar;
};

/// Packs one shard, and reports and records its steps. Empty if the old shard, if any, stays as it
/// is: what failed has been reported then. It fails only if no later shard could be written either.
Result<std::optional<WrittenShard>> write_shard(Run& run, const ShardTarget& target,
                                                const ShardPlan& plan, const Removals& removals);

}  // namespace stage
