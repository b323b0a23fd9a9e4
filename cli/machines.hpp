#pragma once

#include "cli/context.hpp"
#include "cluster/inquiry.hpp"

namespace stage::cli {

/// The profile of a host, or with "" of this machine. Null if there is none.
const cluster::Site* site_for(const Context& context, const std::string& host,
                              const Transport& transport);
const cluster::Area* area_for(const Context& context, const Place& place,
                              const Transport& transport, const std::string& real_path);

/// "/project (group def-philg)".
std::string label_of(const cluster::QuotaRow& row);

/// The time that new copies get, if not their own. `choice` is that of --times.
Result<std::optional<Time>> time_for_copies(const std::optional<std::string>& choice,
                                            const cluster::Area* area, Console& console);
Flag times_flag(std::optional<std::string>& choice);

}  // namespace stage::cli
