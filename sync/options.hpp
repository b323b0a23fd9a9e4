#pragma once

#include "sync/events.hpp"
#include "sync/plan/decide.hpp"
#include "sync/scan/scope.hpp"
#include "sync/state/record.hpp"

namespace stage {

class CheckedCopy;
struct Run;
struct SumList;

/// Hears of each source folder that a run enters, by its path there.
class FolderListener {
public:
  virtual ~FolderListener() = default;
  virtual void before_listing(const std::string& folder) = 0;
  /// The scope's selection lasts only as long as the run.
  virtual void on_listed(const std::string& folder, const Scope& scope) = 0;
};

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
  /// What the source's files must hash to.
  std::shared_ptr<const SumList> sums;
  CheckedCopy* checked = nullptr;  ///< The engine makes this of `sums`.
  bool hard_links = false;
  bool durable = false;  ///< Even small copies reach the disk before they get their names.
  /// Files that say that their folder is complete, and so are sent last.
  IgnoreRules markers;
  /// The filter's selection is of files that were just saved. They are looked up without listing
  /// their folders, and one that has gone again is no error.
  bool selects_saves = false;
  /// The caller sees to it that a backup stays valid, so no folder is looked at for being one.
  bool backups_are_files = false;
  /// If set, the caller has listed these folders of the destination, as far as they matter. It also
  /// starts over after a lost link, and needs no other pair's ledger.
  const ByName<Listing>* known_destination = nullptr;
  FolderListener* listener = nullptr;
  Admission admit;
  bool admits_first = false;  ///< Nothing is sent before `admit` has seen the whole plan.
  /// Sees the whole plan. It may rule on steps, drop them, or refuse the plan.
  std::function<Status(Run&)> amend;
};

/// Refuses options that cannot go together. It needs no login, so a command calls it first.
Status check_options(const SyncOptions& options);

}  // namespace stage
