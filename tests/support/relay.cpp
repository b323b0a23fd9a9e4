#include "tests/support/relay.hpp"

#include <sys/socket.h>
#include <unistd.h>

namespace stage::test {

Relay::Relay(int server_port)
    : listener_{std::make_unique<Listener>(
          [this, server_port](int client) { connect(client, server_port); })} {}

Relay::~Relay() {
  listener_.reset();
  cut();
  for (Link& link : links_) {
    link.up.join();
    link.down.join();
    close(link.client);
    close(link.server);
  }
}

void Relay::cut() {
  const std::lock_guard lock{mutex_};
  for (const Link& link : links_) {
    shutdown(link.client, SHUT_RDWR);
    shutdown(link.server, SHUT_RDWR);
  }
}

void Relay::freeze() {
  const std::lock_guard lock{mutex_};
  for (Link& link : links_) link.frozen = true;
}

void Relay::connect(int client, int server_port) {
  const std::lock_guard lock{mutex_};
  Link& link = links_.emplace_back();
  link.client = client;
  link.server = connect_to_loopback(server_port);
  link.up = std::thread{[this, &link] { pump(link, link.client, link.server, bytes_up_); }};
  link.down = std::thread{[this, &link] { pump(link, link.server, link.client, bytes_down_); }};
}

void Relay::pump(const Link& link, int from, int to, std::atomic<std::int64_t>& bytes) const {
  char buffer[64 * 1024];
  for (;;) {
    const ssize_t count = recv(from, buffer, sizeof buffer, 0);
    if (link.frozen) return;
    if (count <= 0 || send(to, buffer, count, MSG_NOSIGNAL) != count) break;
    bytes += count;
  }
  if (!holding_ || to == link.client) shutdown(to, SHUT_WR);
}

}  // namespace stage::test
