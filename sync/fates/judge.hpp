#pragma once

#include "sync/fates/withdrawals.hpp"

namespace stage::backup {

/// Gives all that went, in the tree's order, each with its fate. In doubt that is `lost`. `shifts`
/// gives every path in that order, as often as it is called.
Result<Spool<Departure>> judge_departures(const std::function<Cursor<Shift>()>& shifts,
                                          const FateRules& rules, const Sides& sides);

}  // namespace stage::backup
