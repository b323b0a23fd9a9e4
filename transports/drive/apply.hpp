#pragma once

#include "transports/drive/drive.hpp"

namespace stage::drive {

/// Transport::apply().
Status apply_changes(Drive& drive, const std::vector<Change>& changes, const ChangeSink& sink,
                     const Cancel& cancel);

}  // namespace stage::drive
