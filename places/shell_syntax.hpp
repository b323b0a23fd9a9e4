#pragma once

#include "places/place.hpp"
#include "transports/transport.hpp"

namespace stage {

/// No shell reads a place. So a name in it that was written for one, and does not exist as it
/// stands, fails as `usage`. `found` is where `typed` leads, with `names_added` more names at its
/// end.
Status refuse_shell_syntax(const Place& typed, const Resolved& found, std::size_t names_added = 0);

}  // namespace stage
