#pragma once

#include "transports/ssh/libssh_session.hpp"

namespace stage::ssh {

/// Runs the session's channels on a thread of its own.
Result<std::unique_ptr<Connection>> run_session(std::unique_ptr<LibsshSession> session,
                                                Millis timeout);

}  // namespace stage::ssh
