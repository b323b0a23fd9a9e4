#pragma once

#include <cstddef>
#include <functional>

#include "base/cancel.hpp"

// On a cluster's shared file system each metadata call waits for a server, so several are kept in
// flight. A Lustre client allows eight by default, and more would only burden the site.
namespace stage::local {

constexpr std::size_t kCallsInFlight = 8;

/// Makes `call` for each number below `count`. If the first few are slow, more threads share the
/// rest. However many callers there are, at most kCallsInFlight calls are under way.
void call_for_each(std::size_t count, const std::function<void(std::size_t)>& call,
                   const Cancel& cancel);

}  // namespace stage::local
