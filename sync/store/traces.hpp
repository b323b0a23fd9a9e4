#pragma once

#include "sync/store/store.hpp"

namespace stage::backup {

/// Whether the store shows the work of a run that finished, and that no manifest has. That is all
/// that is left when the newest manifest is lost together with its spare.
Result<bool> has_traces_of_a_lost_run(const Store& store, const Cancel& cancel);

}  // namespace stage::backup
