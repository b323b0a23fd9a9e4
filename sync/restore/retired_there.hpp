#pragma once

#include "sync/fates/shift.hpp"
#include "sync/store/reading.hpp"

namespace stage::backup {

/// Judges what is live in the backup and missing from `to`, as the next backup of it would.
Result<Spool<Departure>> judge_destination(const Reading& reading, const Resolved& to,
                                           const FateRules& rules);

}  // namespace stage::backup
