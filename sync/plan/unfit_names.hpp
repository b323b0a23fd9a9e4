#pragma once

#include "sync/scan/disk_names.hpp"
#include "sync/state/record.hpp"

namespace stage {

/// A folder's new names that a disk cannot hold, or would take for another name.
struct UnfitNames {
  ByName<Error> causes;
  /// The destination's files that the source has under such another name, and which must stay.
  std::set<std::string, std::less<>> stand_ins;
};

/// `try_the_disk` is called only if some disk could not hold them all.
Result<UnfitNames> find_unfit_names(const std::function<Result<DiskNames>()>& try_the_disk,
                                    const Listing& source, const Listing& destination,
                                    const std::function<bool(const Entry&)>& is_wanted);

}  // namespace stage
