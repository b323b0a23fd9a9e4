#pragma once

#include "sync/store/globs.hpp"
#include "sync/store/store.hpp"

namespace stage::backup {

struct NewestRequest {
  const Store& store;
  const std::vector<Glob>& globs;
  bool takes_only_files = false;
  /// Visits, in the tree's order, the version of each path that could be restored.
  std::function<void(const std::function<void(const History&, const Version&)>&)> for_each;
};

/// The paths that --newest brings, with all below them: for each glob the newest whole file or
/// folder, and what links lead to. A glob that has none is reported.
Result<std::set<std::string, std::less<>>> find_newest(const NewestRequest& request,
                                                       Observer& observer, const Cancel& cancel);

Problem unmatched_glob(const Glob& glob);

}  // namespace stage::backup
