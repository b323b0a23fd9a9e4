#pragma once

#include "sync/events.hpp"
#include "sync/plan/decide.hpp"
#include "sync/scan/scope.hpp"

namespace stage {

struct Run;

struct SyncOptions {
  enum class Mode { apply, preview, verify };

  Mode mode = Mode::apply;
  Rules rules;  ///< The capabilities in it are filled in by the engine.
  Filter filter;
  bool force = false;
  bool move = false;    ///< Remove each source file once its copy is verified.
  bool pack = false;    ///< Each destination is a set of shards.
  bool unpack = false;  ///< Each source is a set of shards.
  std::uint64_t shard_size = kGiB;
  std::uint64_t bytes_per_second = 0;
  bool hard_links = false;
  bool durable = false;  ///< Even small copies reach the disk before they get their names.
  Admission admit;
  /// Sees the whole plan. It may rule on steps, drop them, or refuse the plan.
  std::function<Status(Run&)> amend;
};

/// Refuses options that cannot go together. It needs no login, so a command calls it first.
Status check_options(const SyncOptions& options);

}  // namespace stage
