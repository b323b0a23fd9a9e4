#pragma once

#include "sync/scan/ignore.hpp"
#include "sync/store/catalog.hpp"

namespace stage::backup {

/// What a user typed to name files in a backup.
struct Glob {
  std::string typed;
  IgnoreRules rules;
  /// It looks like a pattern, such as run[1].log, but is taken as the name that it spells.
  bool is_literal = false;

  /// By its own path, and not just by a folder above it.
  [[nodiscard]] bool names(const Item& item) const {
    return rules.excludes(item.path, item.kind == Kind::folder) == true;
  }
  [[nodiscard]] bool covers(const Item& item) const {
    return rules.covers(item.path, item.kind == Kind::folder);
  }
};

/// One that spells a name in the backup, as it is or as stage prints it, means that name. Any other
/// is a gitignore pattern.
std::vector<Glob> read_globs(const Catalog& catalog, const std::vector<std::string>& typed);

}  // namespace stage::backup
