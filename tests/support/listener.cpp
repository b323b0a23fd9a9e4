#include "tests/support/listener.hpp"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>
#include <unistd.h>

#include "tests/support/check.hpp"

namespace stage::test {
namespace {

sockaddr_in loopback(int port) {
  return {.sin_family = AF_INET,
          .sin_port = htons(static_cast<std::uint16_t>(port)),
          .sin_addr = {htonl(INADDR_LOOPBACK)}};
}

int new_socket() {
  const int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
  const int on = 1;
  check(fd >= 0 && setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on) == 0, "socket");
  return fd;
}

}  // namespace

Listener::Listener(std::function<void(int)> serve) : socket_{new_socket()} {
  sockaddr_in address = loopback(0);
  socklen_t size = sizeof address;
  auto* generic = reinterpret_cast<sockaddr*>(&address);
  check(bind(socket_, generic, size) == 0 && listen(socket_, SOMAXCONN) == 0 &&
            getsockname(socket_, generic, &size) == 0,
        "listen");
  port_ = ntohs(address.sin_port);
  thread_ = std::thread{[this, serve = std::move(serve)] {
    for (;;) {
      const int client = accept4(socket_, nullptr, nullptr, SOCK_CLOEXEC);
      if (client >= 0) {
        serve(client);
      } else if (errno != EINTR && errno != ECONNABORTED) {
        return;
      }
    }
  }};
}

Listener::~Listener() {
  shutdown(socket_, SHUT_RDWR);
  thread_.join();
  close(socket_);
}

int connect_to_loopback(int port) {
  const int fd = new_socket();
  const sockaddr_in address = loopback(port);
  check(connect(fd, reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0, "connect");
  return fd;
}

}  // namespace stage::test
