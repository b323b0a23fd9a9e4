#pragma once

#include "transports/drive/drive.hpp"

namespace stage::drive {

/// Transport::resolve(), for one path.
Result<Resolved> resolve_path(Drive& drive, const std::string& path, const Cancel& cancel);

}  // namespace stage::drive
