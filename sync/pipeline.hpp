#pragma once

#include "sync/plan/run.hpp"

// The stages that every copy goes through, and with them every rule that guards its destination.
namespace stage {

/// How files lie at the destination: each under its own name, or in shards. A layout knows how to
/// carry a plan out, and has no say in what may be replaced or removed.
class Layout {
public:
  virtual ~Layout() = default;
  /// Adds what the place knows of its files without reading them.
  virtual Status add_facts(Run& /*run*/) { return {}; }
  /// Called once the plan is final. Gives the room that it takes.
  virtual Demand prepare(Run& run) = 0;
  virtual Status carry_out(Run& run) = 0;
};

/// A run with an empty plan.
Run start_run(const Endpoints& ends, const SyncOptions& options, std::deque<Pair>& pairs);

/// Scans, decides, guards, and then carries the plan out or shows it.
Status run_pipeline(Run& run, const LedgerKeeper& keeper, Layout& layout);

}  // namespace stage
