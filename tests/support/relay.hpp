#pragma once

#include <atomic>
#include <cstdint>
#include <list>
#include <memory>
#include <mutex>

#include "tests/support/listener.hpp"

namespace stage::test {

/// A TCP link to a loopback port that counts bytes and can fail.
class Relay {
public:
  explicit Relay(int server_port);
  ~Relay();

  int port() const { return listener_->port(); }
  std::int64_t bytes_up() const { return bytes_up_; }
  std::int64_t bytes_down() const { return bytes_down_; }

  /// Closes the open connections. New ones work.
  void cut();
  /// The open connections go silent for good, and neither end is told. New ones work.
  void freeze();
  /// From now on the server is not told when a client goes away.
  void hold_server_side() { holding_ = true; }

private:
  struct Link {
    int client = -1;
    int server = -1;
    std::atomic<bool> frozen = false;
    std::thread up;
    std::thread down;
  };

  void connect(int client, int server_port);
  void pump(const Link& link, int from, int to, std::atomic<std::int64_t>& bytes) const;

  std::atomic<std::int64_t> bytes_up_ = 0;
  std::atomic<std::int64_t> bytes_down_ = 0;
  std::atomic<bool> holding_ = false;
  std::mutex mutex_;
  std::list<Link> links_;
  std::unique_ptr<Listener> listener_;
};

}  // namespace stage::test
