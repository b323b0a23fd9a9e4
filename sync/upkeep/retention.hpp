#pragma once

#include "sync/fates/shift.hpp"
#include "sync/store/globs.hpp"

// What a prune keeps. No I/O.
namespace stage::backup {

struct Retention {
  std::size_t last = 0;
  std::size_t daily = 0;
  std::size_t weekly = 0;
  std::size_t monthly = 0;
  std::vector<std::string> forget;
  /// From the present time, that before which a loss is forgotten.
  std::function<std::int64_t(std::int64_t)> forget_gone_before;
  std::vector<std::string> untag;
  /// What matches and is lost was removed on purpose.
  std::vector<std::string> retire;
  bool retires_standing_loss = false;
  /// How many rotated checkpoints of each series stay. With 0, all do.
  std::size_t rotated = 0;
  FateRules fates;
  /// It is `stage exec` that prunes, and so only what that has saved may go.
  bool is_for_exec = false;

  [[nodiscard]] bool thins() const { return last + daily + weekly + monthly > 0; }
  /// Those that stay, with all that they have.
  [[nodiscard]] std::set<std::uint32_t> pinned_in(const Snapshots& snapshots) const;
};

/// The snapshots that the --keep flags and the tags want. A stopped one takes no finished one's
/// place, and nor does one whose time is in doubt.
std::set<std::uint32_t> wanted_snapshots(const Snapshots& snapshots, const Retention& retention,
                                         std::int64_t now);

struct Retained {
  Annals annals;
  Spool<Version> kept;
  struct Dropped {
    Version version;
    /// Whether no other row of its path has its content.
    bool with_its_content = false;
    bool is_erased = false;  ///< By --forget.

    auto fields() { return std::tie(version, with_its_content, is_erased); }
  };
  /// In the tree's order. One that a snapshot still has is also among those kept, as dropped.
  Spool<Dropped> dropped;
  std::vector<Glob> erased_names;
  std::vector<std::string> unmatched;
  bool has_retired = false;
  std::uint64_t files_retired = 0;
  bool has_a_standing_loss = false;
};

/// The catalog as the prune leaves it.
Retained apply_retention(const Catalog& catalog, const Retention& retention, std::int64_t now);

}  // namespace stage::backup
