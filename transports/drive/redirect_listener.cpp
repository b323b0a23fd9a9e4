#include "transports/drive/redirect_listener.hpp"

#include <fmt/format.h>
#include <netinet/in.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>

#include "base/platform/sockets.hpp"
#include "base/text.hpp"
#include "base/units.hpp"

namespace stage::drive {
namespace {

constexpr std::chrono::minutes kPatience{15};
constexpr std::size_t kLongestRequest = 64 * kKiB;
constexpr int kMostVisitors = 16;

/// Adds what is there to be read, without waiting. False at the end.
bool read_more(int fd, std::string& text) {
  if (!becomes_readable(fd, 0ms)) return true;
  std::array<char, 4 * kKiB> buffer{};
  const ssize_t size = ::read(fd, buffer.data(), buffer.size());
  if (size > 0) text.append(buffer.data(), size);
  return size > 0 && text.size() < kLongestRequest;
}

void answer(const Fd& socket, const Result<std::string>& code) {
  const std::string page =
      code ? "stage has what it needs. You can close this page.\n" : code.error().sentence() + '\n';
  (void)write_all(socket.get(),
                  fmt::format("HTTP/1.1 {}\r\nContent-Type: text/plain; charset=utf-8\r\n"
                              "Content-Length: {}\r\nConnection: close\r\n\r\n{}",
                              code ? "200 OK" : "400 Bad Request", page.size(), page));
}

}  // namespace

Result<RedirectListener> RedirectListener::open() {
  RedirectListener listener;
  STAGE_ASSIGN(listener.socket_, open_socket(AF_INET));
  const int fd = listener.socket_.get();
  set_nonblocking(fd);
  sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  socklen_t size = sizeof address;
  STAGE_TRY(checked(::bind(fd, reinterpret_cast<sockaddr*>(&address), size)));
  STAGE_TRY(checked(::listen(fd, kMostVisitors)));
  STAGE_TRY(checked(::getsockname(fd, reinterpret_cast<sockaddr*>(&address), &size)));
  listener.port_ = ntohs(address.sin_port);
  return listener;
}

std::string RedirectListener::address() const { return fmt::format("http://127.0.0.1:{}", port_); }

// Browsers open connections that they never use, and ask for icons, so none is waited for.
std::optional<Result<std::string>> RedirectListener::serve_browsers(const Consent& consent) {
  if (auto arrived = accept_on(socket_)) {
    if (visitors_.size() == kMostVisitors) visitors_.erase(visitors_.begin());
    visitors_.push_back({std::move(*arrived)});
  }
  std::optional<Result<std::string>> outcome;
  std::erase_if(visitors_, [&](Visitor& visitor) {
    const bool is_open = read_more(visitor.socket.get(), visitor.request);
    if (!contains(visitor.request, "\r\n\r\n")) return !is_open;
    const auto code = consent.code_in(saved_lines(visitor.request)[0]);
    answer(visitor.socket, code);
    if (!code.is(ErrorKind::usage)) outcome = code;
    return true;
  });
  return outcome;
}

Result<std::string> RedirectListener::wait_for_code(
    const Consent& consent, const std::function<void(const Error&)>& complain,
    const Cancel& cancel) {
  std::string typed;
  bool input_is_open = true;
  bool complained = false;
  for (const auto deadline = Steady::now() + kPatience; Steady::now() < deadline;) {
    if (auto outcome = serve_browsers(consent)) return *outcome;
    if (input_is_open && !read_more(STDIN_FILENO, typed)) {
      input_is_open = false;
      typed += '\n';
    }
    for (std::size_t end = 0; (end = typed.find('\n')) != std::string::npos;
         typed.erase(0, end + 1)) {
      const std::string_view line = trimmed(std::string_view(typed).substr(0, end));
      if (line.empty()) continue;
      auto code = consent.code_in(line);
      if (!code.is(ErrorKind::usage)) return code;
      complain(code.error());
      complained = true;
    }
    if (!input_is_open && (complained || ::isatty(STDIN_FILENO) == 1)) break;
    if (!cancel.sleep_until(Steady::now() + kCancelPoll)) return cancelled_error();
  }
  return Error{ErrorKind::login, "the login was not completed", "run it again"};
}

}  // namespace stage::drive
