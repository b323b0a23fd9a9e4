#pragma once

#include "transports/transport.hpp"

namespace stage::local {

/// Transport::apply().
Status apply_changes(const std::vector<Change>& changes, const ChangeSink& sink,
                     const Cancel& cancel);

}  // namespace stage::local
