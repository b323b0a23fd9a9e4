#include "base/platform/sockets.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/select.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>

namespace stage {
namespace {

#ifdef __APPLE__
constexpr int kStreamType = SOCK_STREAM;
#else
/// This leaves no moment in which another thread's child could inherit the socket.
constexpr int kStreamType = SOCK_STREAM | SOCK_CLOEXEC;
#endif

Fd kept_from_children(int number) {
  ::fcntl(number, F_SETFD, FD_CLOEXEC);
  return Fd(number);
}

}  // namespace

Result<Fd> open_socket(int family) {
  const int number = ::socket(family, kStreamType, 0);
  STAGE_TRY(checked(number));
  return kept_from_children(number);
}

Result<Fd> accept_on(const Fd& listener) {
  const int number = ::accept(listener.get(), nullptr, nullptr);
  STAGE_TRY(checked(number));
  return kept_from_children(number);
}

Result<std::pair<Fd, Fd>> socket_pair() {
  std::array<int, 2> ends{};
  STAGE_TRY(checked(::socketpair(AF_UNIX, kStreamType, 0, ends.data())));
  return std::pair(kept_from_children(ends[0]), kept_from_children(ends[1]));
}

Result<std::pair<Fd, Fd>> pipe_ends() {
  std::array<int, 2> ends{};
  STAGE_TRY(checked(::pipe(ends.data())));
  return std::pair(kept_from_children(ends[0]), kept_from_children(ends[1]));
}

bool becomes_readable(int fd, Millis patience) {
  pollfd waiting{fd, POLLIN, 0};
  const bool has_news = ::poll(&waiting, 1, static_cast<int>(patience.count())) > 0;
#ifdef __APPLE__
  // There, poll() refuses /dev/tty.
  if ((waiting.revents & POLLNVAL) != 0 && fd < FD_SETSIZE) {
    fd_set one;
    FD_ZERO(&one);
    FD_SET(fd, &one);
    timeval limit{patience / 1s, static_cast<suseconds_t>(patience % 1s / 1us)};
    return ::select(fd + 1, &one, nullptr, nullptr, &limit) > 0;
  }
#endif
  return has_news;
}

}  // namespace stage
