#pragma once

#include "base/hash_set.hpp"
#include "sync/backup/path_plan.hpp"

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
  bool has_private_names = false;
  Spool<Narrowing> folders_to_narrow;
  Spool<Narrowing> files_to_narrow;
};

/// What a file keeps when it is moved.
Digest looks_of(const Stamp& stamp);

/// `from` is the source's root. Fails as `guard` if one of its folders is a backup of its own here.
Result<Survey> take_survey(const Tree& source, const std::string& from, const Tree& plain,
                           const PlanRules& rules, const Endpoints& ends);

}  // namespace stage::backup
