#pragma once

#include "sync/events.hpp"
#include "sync/plan/decide.hpp"
#include "sync/scan/scope.hpp"
#include "sync/state/ledger_keeper.hpp"

// The engine's front door: scan both sides, plan, carry the plan out, record it.
namespace stage {

/// One source and the name of its copy. The source exists.
struct Mapping {
  Resolved source;
  Resolved destination;
  std::string label;  ///< What its paths start with in reports.
};

struct Run;

struct SyncOptions {
  enum class Mode { apply, preview, verify };

  Mode mode = Mode::apply;
  Rules rules;  ///< The capabilities in it are filled in by the engine.
  Filter filter;
  bool force = false;
  bool move = false;  ///< Remove each source file once its copy is verified.
  std::uint64_t bytes_per_second = 0;
  bool hard_links = false;
  bool durable = false;  ///< Even small copies reach the disk before they get their names.
  Admission admit;
  /// Sees the whole plan. It may rule on steps, drop them, or refuse the plan.
  std::function<Status(Run&)> amend;
};

struct SyncRequest {
  Transport& source;
  Transport& destination;
  std::vector<Mapping> mappings;
  const SyncOptions& options;
  State state;
};

/// Succeeds if the run reached its end. Files that failed on the way go to the observer.
Status synchronize(const SyncRequest& request, Observer& observer, const Cancel& cancel);

}  // namespace stage
