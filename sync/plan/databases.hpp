#pragma once

#include "sync/plan/run.hpp"

namespace stage {

/// Finds the databases that have logs, and sees to it that no copy of one comes to lie beside a log
/// of another moment.
void heed_databases(Run& run);

}  // namespace stage
