#pragma once

#include "sync/events.hpp"
#include "transports/transport.hpp"

namespace stage {

/// Runs `attempt`, and again after each lost link that can be restored without a prompt. An
/// attempt is like the same command run afresh, so it must pick up where the last one stopped.
Status with_reconnects(const std::vector<Transport*>& places, Observer& observer,
                       const Cancel& cancel, const std::function<Status()>& attempt);

}  // namespace stage
