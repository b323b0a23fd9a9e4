#pragma once

#include "sync/sync.hpp"

namespace stage::backup {

/// A whole backup among a request's sources, and the folder that is to be its copy.
struct SecondCopy {
  std::string from;
  std::string to;
  /// As in Mapping.
  std::string label;
  std::optional<Error> unless_its_copy;
  bool was_pushed_before = false;
};

/// The copy is a valid backup at every moment: the earlier one until all has arrived, and then the
/// later. Fails as `guard` if it is some other backup, or has been written to by itself.
Status make_second_copy(const SyncRequest& request, const SecondCopy& folders, Observer& observer,
                        const Cancel& cancel);

}  // namespace stage::backup
