#pragma once

#include "transports/ssh/login_process.hpp"

namespace stage::ssh {

/// A byte stream to a host's sshd: a TCP socket, a jump host or a ProxyCommand.
struct Route {
  Fd socket;
  std::unique_ptr<LoginProcess> proxy;
  /// The address that was reached, if directly.
  std::string address;

  [[nodiscard]] int fd() const { return proxy ? proxy->data_fd() : socket.get(); }
};

/// `address`, if not empty, is used in place of the host's name.
Result<Route> open_route(const Login& login, const std::string& address);

}  // namespace stage::ssh
