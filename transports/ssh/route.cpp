#include "transports/ssh/route.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>

#include <array>
#include <cerrno>

#include "base/machine.hpp"
#include "base/platform/sockets.hpp"
#include "base/text.hpp"

namespace stage::ssh {
namespace {

Result<Fd> connect_to(const addrinfo& address, Millis timeout, const Cancel& cancel) {
  STAGE_ASSIGN(Fd socket, open_socket(address.ai_family));
  set_nonblocking(socket.get());
  const int on = 1;
  ::setsockopt(socket.get(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
  if (::connect(socket.get(), address.ai_addr, address.ai_addrlen) != 0 && errno != EINPROGRESS) {
    return error_from_errno(errno);
  }
  const auto deadline = Steady::now() + timeout;
  pollfd waiting{socket.get(), POLLOUT, 0};
  while (::poll(&waiting, 1, static_cast<int>(kCancelPoll.count())) <= 0) {
    if (cancel.requested()) return cancelled_error();
    if (Steady::now() > deadline) return error_from_errno(ETIMEDOUT);
  }
  int failure = 0;
  socklen_t size = sizeof failure;
  ::getsockopt(socket.get(), SOL_SOCKET, SO_ERROR, &failure, &size);
  if (failure != 0) return error_from_errno(failure);
  return socket;
}

Result<Route> direct_route(const Login& login, const std::string& host) {
  const std::string family = login.settings.get("addressfamily");
  const std::string port = login.settings.get("port");
  addrinfo wanted{};
  wanted.ai_socktype = SOCK_STREAM;
  if (family == "inet" || family == "inet6")
    wanted.ai_family = family == "inet" ? AF_INET : AF_INET6;
  addrinfo* found = nullptr;
  if (const int failure = ::getaddrinfo(host.c_str(), port.c_str(), &wanted, &found)) {
    return Error{ErrorKind::unreachable,
                 fmt::format("the name {} does not resolve ({})", printable(host),
                             lowercase(::gai_strerror(failure))),
                 "check its spelling and your SSH configuration", Reason::unknown_host};
  }
  const std::unique_ptr<addrinfo, decltype(&::freeaddrinfo)> addresses(found, ::freeaddrinfo);
  std::string cause;
  for (const addrinfo* address = found; address != nullptr; address = address->ai_next) {
    auto socket = connect_to(*address, login.options.timeout, login.cancel);
    if (socket.is(ErrorKind::cancelled)) return socket.error();
    if (!socket) {
      cause = socket.error().message;
      continue;
    }
    std::array<char, 128> numeric{};
    ::getnameinfo(address->ai_addr, address->ai_addrlen, numeric.data(), numeric.size(), nullptr, 0,
                  NI_NUMERICHOST);
    return Route{std::move(*socket), nullptr, numeric.data()};
  }
  return Error{ErrorKind::unreachable, fmt::format("{} ({} port {})", cause, printable(host), port),
               "check the network or VPN"};
}

// As `ssh` does it: the last hop forwards to the host, and is itself reached by way of the others.
Result<std::vector<std::string>> jump_words(const Login& login) {
  std::string hops = login.settings.get("proxyjump");
  const std::size_t comma = hops.rfind(',');
  std::string last = hops.substr(comma + 1);
  if (last.starts_with("ssh://")) last.erase(0, 6);
  std::string port;
  if (const std::size_t colon = last.rfind(':'); colon != std::string::npos && last.back() != ']') {
    port = last.substr(colon + 1);
    last.erase(colon);
  }
  std::erase_if(last, [](char c) { return c == '[' || c == ']'; });

  STAGE_ASSIGN(const Settings hop, Settings::resolve(last, login.settings.config_file()));
  std::vector<std::string> words = login_words(hop, login.options.timeout);
  if (!port.empty()) words.insert(words.end(), {"-p", port});
  if (comma != std::string::npos) words.insert(words.end(), {"-J", hops.substr(0, comma)});
  const std::string target =
      fmt::format("[{}]:{}", login.settings.get("hostname"), login.settings.get("port"));
  // A master that does not persist would die with us, and take the user's sessions along.
  if (!hop.enabled("controlpersist")) words.emplace_back("-oControlMaster=no");
  words.insert(words.end(), {"-W", target, "--", last});
  return words;
}

Result<Route> proxied_route(const Login& login) {
  if (!login.settings.ssh_installed() && login.settings.proxy_command().starts_with("ssh ")) {
    return Error{ErrorKind::usage, "its jump host needs ssh, which is not on the PATH",
                 "install OpenSSH's client", Reason::jump_host};
  }
  std::vector<std::string> words;
  if (login.settings.enabled("proxyjump")) {
    STAGE_ASSIGN(words, jump_words(login));
  } else {
    const std::string shell = environment("SHELL");
    words = {shell.empty() ? "/bin/sh" : shell, "-c", "exec " + login.settings.proxy_command()};
  }
  Route route{.proxy = std::make_unique<LoginProcess>(login)};
  STAGE_TRY(route.proxy->prepare());
  STAGE_TRY(route.proxy->start(std::move(words), login));
  if (const Status through = route.proxy->wait_until_through(login.options.timeout); !through) {
    Error failure = through.error().within("by way of its jump host or proxy");
    failure.reason = Reason::jump_host;
    return failure;
  }
  // The socket stays blocking unless we say so, and a frozen link would hang libssh.
  set_nonblocking(route.fd());
  return route;
}

}  // namespace

Result<Route> open_route(const Login& login, const std::string& address) {
  if (login.settings.enabled("proxyjump") || !login.settings.get("proxycommand").empty()) {
    return proxied_route(login);
  }
  return direct_route(login, address.empty() ? login.settings.get("hostname") : address);
}

}  // namespace stage::ssh
