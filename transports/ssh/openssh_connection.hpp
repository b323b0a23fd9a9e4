#pragma once

#include "transports/ssh/login_process.hpp"

// Channels by way of the system's `ssh`: one process for each, all sharing one master's login.
namespace stage::ssh {

/// Whether the user has a ControlMaster open for the host.
bool master_is_open(const Settings& settings);

/// Uses that master. It never falls back to a login of its own.
std::unique_ptr<Connection> join_master(const Settings& settings);

/// Logs in. With `as_users_master`, the login stays open afterwards as ControlPersist says.
Result<std::unique_ptr<Connection>> start_master(const Login& login, bool as_users_master);

}  // namespace stage::ssh
