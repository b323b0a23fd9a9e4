// A long link on loopback: relays TCP with a delay, a shared rate and a window per connection.
// It models neither loss nor slow start.
//
//   stage-link RTT_MS MBIT_PER_S TARGET_PORT...
//
// Prints one line with a listening port for each target, and runs until stdin closes.

#include <fcntl.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <cstdint>
#include <cstdio>
#include <deque>
#include <list>
#include <memory>
#include <stdexcept>
#include <string>
#include <system_error>
#include <utility>
#include <vector>

namespace {

using Clock = std::chrono::steady_clock;
using Time = Clock::time_point;
using Duration = Clock::duration;

constexpr std::size_t window_size = 4 << 20;
// Holds a window in flight and another that has arrived, as a receiver's socket buffer would.
constexpr std::size_t ring_size = 2 * window_size;
// What is read together arrives together, so this bounds how bursty the link is.
constexpr std::size_t burst_size = 256 << 10;
// Arrivals are rounded up to this, so that a stream of small packets shares its wake-ups.
using Tick = std::chrono::duration<std::int64_t, std::ratio<1, 4000>>;

int checked(int result, const char* call) {
  if (result < 0) throw std::system_error(errno, std::generic_category(), call);
  return result;
}

bool should_retry() { return errno == EAGAIN || errno == EINTR; }

class Socket {
public:
  explicit Socket(int fd) : fd_(checked(fd, "socket")) {}
  Socket(Socket&& other) noexcept : fd_(std::exchange(other.fd_, -1)) {}
  ~Socket() {
    if (fd_ >= 0) close(fd_);
  }

  int fd() const { return fd_; }

  void never_wait() const {
    const int on = 1;
    checked(setsockopt(fd_, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on), "setsockopt");
    checked(fcntl(fd_, F_SETFL, O_NONBLOCK), "fcntl");
  }

private:
  int fd_;
};

sockaddr_in loopback(std::uint16_t port) {
  sockaddr_in address{};
  address.sin_family = AF_INET;
  address.sin_port = htons(port);
  address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
  return address;
}

/// One direction of the link. All connections queue for it.
class Wire {
public:
  Wire(Duration delay, double bytes_per_second) : delay_(delay), rate_(bytes_per_second) {}

  Duration delay() const { return delay_; }

  Duration sending(std::size_t bytes) const {
    return std::chrono::ceil<Duration>(
        std::chrono::duration<double>{static_cast<double>(bytes) / rate_});
  }

  /// Queues that many bytes, and returns when the last of them arrives.
  Time carry(std::size_t bytes, Time now) {
    idle_at_ = std::max(idle_at_, now) + sending(bytes);
    return std::chrono::ceil<Tick>(idle_at_ + delay_);
  }

private:
  Duration delay_;
  double rate_;
  Time idle_at_;
};

/// A position in a stream, each advance of which takes effect at a given time.
class DelayedOffset {
public:
  std::uint64_t value() const { return value_; }
  Time next_change() const { return pending_.empty() ? Time::max() : pending_.front().first; }

  void schedule(Time when, std::uint64_t offset) { pending_.emplace_back(when, offset); }

  void catch_up(Time now) {
    for (; next_change() <= now; pending_.pop_front()) value_ = pending_.front().second;
  }

private:
  std::uint64_t value_ = 0;
  std::deque<std::pair<Time, std::uint64_t>> pending_;
};

/// One direction of one connection. A byte is read, arrives, and is acknowledged a one-way delay
/// later; only then does it leave the window.
class Flow {
public:
  Flow(int from, int to, Wire& wire, Time opens_at)
      : from_(from), to_(to), wire_(wire), opens_at_(opens_at) {}

  bool finished() const { return finished_; }

  /// Adds this flow's reading and writing end to `polls`, and returns when it next needs a turn.
  Time watch(std::vector<pollfd>& polls, Time now) const {
    const bool open = now >= opens_at_;
    const bool backed_up = written_ < arrived_.value();
    // A negative descriptor is skipped, where an empty mask would still report a hang-up.
    polls.push_back({.fd = open && !ended() && room() > 0 ? from_ : -1, .events = POLLIN});
    polls.push_back({.fd = backed_up && !finished_ ? to_ : -1, .events = POLLOUT});

    if (finished_) return Time::max();
    if (!open) return opens_at_;
    if (backed_up) return room() == 0 ? acknowledged_.next_change() : Time::max();
    return std::min({arrived_.next_change(), end_arrives_at_,
                     room() == 0 ? acknowledged_.next_change() : Time::max()});
  }

  void turn(bool readable, Time now) {
    if (finished_) return;
    acknowledged_.catch_up(now);
    if (readable) take(now);
    arrived_.catch_up(now);
    deliver();
    if (now >= end_arrives_at_ && written_ == read_) {
      shutdown(to_, SHUT_WR);
      finished_ = true;
    }
  }

private:
  bool ended() const { return finished_ || end_arrives_at_ != Time::max(); }
  std::size_t room() const {
    return std::min(window_size - (read_ - acknowledged_.value()), ring_size - (read_ - written_));
  }

  void take(Time now) {
    const std::size_t at = read_ % ring_size;
    const ssize_t count =
        recv(from_, &ring_[at], std::min({room(), ring_size - at, burst_size}), 0);
    if (count > 0) {
      read_ += count;
      const Time arrival = wire_.carry(count, now);
      arrived_.schedule(arrival, read_);
      // The next burst may start when the first packet of this one is acknowledged.
      acknowledged_.schedule(arrival - wire_.sending(count) + wire_.delay(), read_);
    } else if (count == 0 || !should_retry()) {
      end_arrives_at_ = wire_.carry(0, now);
    }
  }

  void deliver() {
    while (written_ < arrived_.value()) {
      const std::size_t at = written_ % ring_size;
      const auto size = std::min<std::size_t>(arrived_.value() - written_, ring_size - at);
      const ssize_t count = send(to_, &ring_[at], size, MSG_NOSIGNAL);
      if (count < 0) {
        finished_ = !should_retry();
        return;
      }
      written_ += count;
    }
  }

  int from_;
  int to_;
  Wire& wire_;
  Time opens_at_;
  Time end_arrives_at_ = Time::max();
  bool finished_ = false;
  std::unique_ptr<char[]> ring_ = std::make_unique_for_overwrite<char[]>(ring_size);
  std::uint64_t read_ = 0;
  DelayedOffset arrived_;
  std::uint64_t written_ = 0;
  DelayedOffset acknowledged_;
};

struct Connection {
  Socket client;
  Socket server;
  Flow up;
  Flow down;
};

struct Route {
  Socket listener;
  std::uint16_t target_port;
};

class Link {
public:
  explicit Link(const Wire& wire) : up_(wire), down_(wire) {}

  /// Returns the port that now leads to `target_port`.
  std::uint16_t add_route(std::uint16_t target_port) {
    Socket listener{socket(AF_INET, SOCK_STREAM, 0)};
    sockaddr_in address = loopback(0);
    socklen_t size = sizeof address;
    checked(bind(listener.fd(), reinterpret_cast<sockaddr*>(&address), size), "bind");
    checked(listen(listener.fd(), SOMAXCONN), "listen");
    checked(getsockname(listener.fd(), reinterpret_cast<sockaddr*>(&address), &size), "name");
    listener.never_wait();
    routes_.push_back({std::move(listener), target_port});
    return ntohs(address.sin_port);
  }

  void run_until_stdin_closes() {
    for (wait(); polls_.front().revents == 0; wait()) {
      const Time now = Clock::now();
      std::size_t slot = 1 + routes_.size();
      for (Connection& connection : connections_) {
        connection.up.turn(polls_[slot].revents != 0, now);
        connection.down.turn(polls_[slot + 2].revents != 0, now);
        slot += 4;
      }
      connections_.remove_if(
          [](const Connection& each) { return each.up.finished() && each.down.finished(); });
      for (std::size_t index = 0; index < routes_.size(); ++index) {
        if (polls_[1 + index].revents != 0) admit(routes_[index], now);
      }
    }
  }

private:
  /// Leaves in `polls_`: stdin, the listeners, then two entries for each flow.
  void wait() {
    const Time now = Clock::now();
    Time wake = now + std::chrono::hours{1};
    polls_.assign(1, pollfd{.fd = STDIN_FILENO, .events = POLLIN});
    for (const Route& route : routes_) {
      polls_.push_back({.fd = route.listener.fd(), .events = POLLIN});
    }
    for (const Connection& connection : connections_) {
      wake = std::min(wake, connection.up.watch(polls_, now));
      wake = std::min(wake, connection.down.watch(polls_, now));
    }
    const auto nanoseconds = std::chrono::nanoseconds{std::max(wake, now) - now}.count();
    const timespec timeout{nanoseconds / std::nano::den, nanoseconds % std::nano::den};
    const int ready = ppoll(polls_.data(), polls_.size(), &timeout, nullptr);
    if (ready < 0 && errno != EINTR) checked(ready, "ppoll");
  }

  void admit(const Route& route, Time now) {
    const int accepted = accept(route.listener.fd(), nullptr, nullptr);
    if (accepted < 0 && (should_retry() || errno == ECONNABORTED)) return;
    Socket client{accepted};
    Socket server{socket(AF_INET, SOCK_STREAM, 0)};
    const sockaddr_in target = loopback(route.target_port);
    if (connect(server.fd(), reinterpret_cast<const sockaddr*>(&target), sizeof target) < 0) {
      std::perror("stage-link: connect");
      return;
    }
    client.never_wait();
    server.never_wait();
    // TCP's handshake: the client may speak after two crossings, and the server after three.
    Flow up{client.fd(), server.fd(), up_, now + 2 * up_.delay()};
    Flow down{server.fd(), client.fd(), down_, now + 3 * down_.delay()};
    connections_.push_back({std::move(client), std::move(server), std::move(up), std::move(down)});
  }

  Wire up_;
  Wire down_;
  std::vector<Route> routes_;
  std::list<Connection> connections_;
  std::vector<pollfd> polls_;
};

Wire parse_wire(const std::string& rtt_ms, const std::string& mbit_per_second) {
  const std::chrono::duration<double, std::milli> round_trip{std::stod(rtt_ms)};
  const double bytes_per_second = std::stod(mbit_per_second) * 1e6 / 8;
  if (!(round_trip.count() >= 0 && bytes_per_second > 0)) {
    throw std::invalid_argument("the delay must not be negative, and the rate must be positive");
  }
  return {std::chrono::round<Duration>(round_trip / 2), bytes_per_second};
}

std::uint16_t parse_port(const std::string& text) {
  const int port = std::stoi(text);
  if (port < 1 || port > UINT16_MAX) throw std::invalid_argument(text + " is not a port");
  return static_cast<std::uint16_t>(port);
}

}  // namespace

int main(int argc, char** argv) {
  if (argc < 4) {
    std::fputs("usage: stage-link RTT_MS MBIT_PER_S TARGET_PORT...\n", stderr);
    return 2;
  }
  try {
    Link link{parse_wire(argv[1], argv[2])};
    for (int index = 3; index < argc; ++index) {
      std::printf("%d%c", link.add_route(parse_port(argv[index])), index + 1 < argc ? ' ' : '\n');
    }
    std::fflush(stdout);
    link.run_until_stdin_closes();
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "stage-link: %s\n", error.what());
    return 1;
  }
}
