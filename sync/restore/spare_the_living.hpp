#pragma once

#include "sync/plan/run.hpp"
#include "sync/restore/parts.hpp"

namespace stage::backup {

/// Amends a restore's plan so that no part comes to lie beside an owner of another moment, and no
/// database beside another's log. `backup` is the place that the run's archive reads from.
Status spare_the_living(Run& run, const Parts& parts, Transport& backup);

}  // namespace stage::backup
