#pragma once

#include "transports/transport.hpp"

namespace stage {

/// Whether one of two resolved paths is, or lies inside, the other.
///
/// Two transports can reach one file system, as on a login node that names its own cluster. Where
/// the paths and times suggest that, and `may_write`, a file is made for a moment to find out.
Result<bool> places_overlap(Transport& source, const Resolved& from, Transport& destination,
                            const Resolved& to, bool may_write, const Cancel& cancel);

}  // namespace stage
