#pragma once

#include "transports/transport.hpp"

namespace stage {

/// Makes the folders that are missing above `target`. Under a project's folder, they are the
/// group's to write in too.
Status make_parents(Transport& place, const Resolved& target, const Cancel& cancel);

}  // namespace stage
