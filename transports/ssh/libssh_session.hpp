#pragma once

#include <libssh/libssh.h>

#include "transports/ssh/route.hpp"

namespace stage::ssh {

/// A libssh session and the route under it.
class LibsshSession {
public:
  explicit LibsshSession(const Settings& settings);
  LibsshSession(const LibsshSession&) = delete;
  ~LibsshSession();

  /// Whether known_hosts has a key for the host, in a form that libssh reads.
  [[nodiscard]] bool host_is_known() const;

  /// Exchanges keys, checks the host's, and logs in. Fails as `failed` if libssh and the server
  /// share no algorithm, in which case no login was tried.
  Status log_in(const Login& login, Route route);

  [[nodiscard]] ssh_session get() const { return session_; }
  [[nodiscard]] std::string last_error() const;

private:
  Status exchange_keys(const Login& login);
  Status check_host_key(const Login& login);

  Route route_;
  int lent_fd_ = -1;
  ssh_session session_;
};

}  // namespace stage::ssh
