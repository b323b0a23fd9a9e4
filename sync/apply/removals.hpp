#pragma once

#include "sync/plan/run.hpp"

namespace stage {

/// The steps whose destinations may go, each with its evidence.
using Removals = std::map<Step*, Evidence>;

/// Checks the steps that are to be removed. One that fails the check is reported, and stays.
Result<Removals> confirm_removals(const Run& run, const std::vector<Step*>& steps);

/// Removes our own litter, and whatever is to be replaced by something of another kind.
Status make_way(Run& run);
/// Removes what the source no longer has.
Status remove_extras(Run& run);

}  // namespace stage
