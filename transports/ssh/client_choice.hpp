#pragma once

#include "transports/ssh/settings.hpp"

namespace stage::ssh {

/// What in the host's configuration libssh would ignore or get wrong; empty if nothing.
std::string reason_for_openssh(const Settings& settings);

}  // namespace stage::ssh
