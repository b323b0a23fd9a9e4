#pragma once

#include "sync/backup/path_plan.hpp"

namespace stage::backup {

/// The folders whose small files are not packed.
struct LooseFolders {
  bool all = false;
  std::set<std::string, std::less<>> some;

  [[nodiscard]] bool contains(std::string_view folder) const {
    return all || some.contains(folder);
  }
};

/// When there are many small files to send, the folders with the most are packed until few are
/// left.
LooseFolders choose_loose_folders(Cursor<PathFacts> paths, const PlanRules& rules);

}  // namespace stage::backup
