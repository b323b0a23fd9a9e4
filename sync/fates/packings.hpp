#pragma once

#include "sync/fates/withdrawals.hpp"

namespace stage::backup {

/// Finds what has gone into a set of shards that the same tree now has, as by `push --pack --move`.
/// Each step takes all of its input before the next. What cannot be read is no evidence.
class Packings {
public:
  explicit Packings(const Sides& sides) : sides_(sides) {}

  void see(const Shift& shift);
  Status conclude();
  /// The folder of the shards that have it.
  std::optional<std::string> holder_of(const Version& gone);

private:
  const Sides& sides_;
  /// The lists that are new or have changed, and every shard.
  ByName<Version> lists_;
  std::set<std::string> tars_;
  ByName<HashSet> members_;
};

}  // namespace stage::backup
