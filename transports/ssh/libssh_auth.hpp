#pragma once

#include "transports/ssh/libssh_session.hpp"

namespace stage::ssh {

/// Tries each method that the server offers and the configuration allows, each at most once.
Status authenticate(LibsshSession& session, const Login& login);

/// Whether libssh can read this private key with no passphrase.
bool key_opens_unaided(const std::string& file);

}  // namespace stage::ssh
