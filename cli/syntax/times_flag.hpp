#pragma once

#include "cli/output/console.hpp"
#include "cli/syntax/command.hpp"
#include "cluster/sites.hpp"

namespace stage::cli {

Flag times_flag(std::optional<std::string>& choice);

/// The time that new copies get, if not their own. `choice` is that of --times.
Result<std::optional<Time>> time_for_copies(const std::optional<std::string>& choice,
                                            const cluster::Area* area, Console& console);
Time present_time_for_copies();

}  // namespace stage::cli
