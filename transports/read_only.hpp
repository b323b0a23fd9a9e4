#pragma once

#include "transports/transport.hpp"

namespace stage {

/// Shows the files of `place`, and refuses every write and change.
std::unique_ptr<Transport> read_only(std::unique_ptr<Transport> place);

}  // namespace stage
