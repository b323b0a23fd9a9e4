#pragma once

#include "sync/plan/run.hpp"

namespace stage {

/// Sends the plan's databases, and then their side files.
Status send_databases(Run& run);

/// Gives the steps what the database held at one moment, or drops them. `is_sent` says that the
/// destination has the version of its step.
Status capture_for_steps(Run& run, Database& database, bool is_sent);

/// Reports each database that changed while its files were copied one by one.
Status confirm_databases(Run& run);

}  // namespace stage
