#pragma once

#include "transports/channel.hpp"

namespace stage::local {

/// Shell::run().
Result<std::string> run_script(const std::string& script, bool as_login, Millis patience,
                               const Cancel& cancel);

}  // namespace stage::local
