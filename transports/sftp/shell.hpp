#pragma once

#include "transports/sftp/session.hpp"

namespace stage::sftp {

/// Shell::run().
Result<std::string> run_script(Session& session, const std::string& script, bool as_login,
                               Millis patience, const Cancel& cancel);

}  // namespace stage::sftp
