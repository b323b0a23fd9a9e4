#pragma once

#include "sync/plan/run.hpp"

namespace stage {

/// The sources whose own names their destination cannot hold, or would take for other names.
using UnfitRoots = std::map<const Mapping*, Error>;

Result<UnfitRoots> find_unfit_roots(const Run& run);
/// Without ledgers, which would spare a listing.
Result<UnfitRoots> find_unfit_roots(Transport& destination, const std::vector<Mapping>& mappings,
                                    const Cancel& cancel);

}  // namespace stage
