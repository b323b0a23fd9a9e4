#pragma once

#include "base/hash_set.hpp"
#include "sync/backup/path_plan.hpp"
#include "sync/formats/git.hpp"

namespace stage::backup {

/// Something in the backup that is open to more people than its source is.
struct Narrowing {
  std::string path;
  Entry seen;
  std::uint16_t mode = 0;

  auto fields() { return std::tie(path, seen, mode); }
};

/// The source, the files under their own names and the catalog, gone through side by side.
struct Survey {
  /// In the tree's order: every folder, and any other path for which something may have to be done.
  Spool<PathFacts> open_paths;
  /// The source's other files and links.
  std::uint64_t unchanged = 0;
  /// Of the files that vanish. See looks_of().
  HashSet vanishing;
  /// Whether a name has gone since the last finished run.
  bool has_departures = false;
  /// The live files and links, and those of them that this run finds or finds gone.
  std::uint64_t saved_files = 0;
  std::uint64_t compared_files = 0;
  std::uint64_t standing_loss = 0;  ///< See BackupResult.
  /// The source's files that have side files like SQLite's, there or in the last snapshot.
  ByName<Entry> databases;
  git::Repositories repositories;
  /// Those with a folder that could not be read.
  git::Repositories unreadable_repositories;
  bool has_private_names = false;
  Spool<Narrowing> folders_to_narrow;
  Spool<Narrowing> files_to_narrow;
};

/// `from` is the source's root. Fails as `guard` if one of its folders is a backup of its own here.
Result<Survey> take_survey(const Tree& source, const std::string& from, const Tree& plain,
                           const PlanRules& rules, const Endpoints& ends);

}  // namespace stage::backup
