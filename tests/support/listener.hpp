#pragma once

#include <functional>
#include <thread>

namespace stage::test {

/// Accepts connections on a loopback port of the kernel's choosing, so parallel tests never clash.
class Listener {
public:
  /// `serve` runs on the listener's thread and owns the socket that it is given.
  explicit Listener(std::function<void(int)> serve);
  ~Listener();

  int port() const { return port_; }

private:
  int socket_;
  int port_ = 0;
  std::thread thread_;
};

int connect_to_loopback(int port);

}  // namespace stage::test
