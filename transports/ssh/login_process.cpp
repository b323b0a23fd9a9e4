#include "transports/ssh/login_process.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>

#include "base/text.hpp"
#include "transports/ssh/prompts.hpp"

namespace stage::ssh {
namespace {

constexpr std::size_t kKeptMessages = 8;
constexpr std::size_t kLongestLine = 4096;

bool contains_any(std::string_view line, std::initializer_list<std::string_view> parts) {
  return std::any_of(parts.begin(), parts.end(),
                     [&](std::string_view part) { return contains(line, part); });
}

// Lines that -v adds, or that only repeat an earlier failure.
bool is_chatter(std::string_view line) {
  return line.empty() || line.starts_with("debug") || line.starts_with("OpenSSH_") ||
         contains_any(line, {"Authenticated ", "Transferred: sent", "Bytes per second",
                             "kex_exchange_identification", "UNKNOWN port 65535",
                             "stdio forwarding failed", "Permanently added"});
}

}  // namespace

LoginProcess::~LoginProcess() {
  stop_.request();
  closing_ = true;
  if (!watcher_.joinable()) return;
  ::shutdown(process_->errors.get(), SHUT_RD);
  watcher_.join();
}

Status LoginProcess::start(std::vector<std::string> words, const Login& login) {
  // An ssh that knows "logverbose" also knows SSH_ASKPASS_REQUIRE. Without that, only taking the
  // terminal away sends ssh's prompts to us. Otherwise a first login keeps it, for a ProxyCommand's
  // use.
  const bool keep_terminal = login.dialog.is_open() && login.settings.knows("logverbose");
  STAGE_ASSIGN(Process process,
               Process::start({.words = std::move(words),
                               .environment = relay_.environment_for(login.options.askpass_helper),
                               .without_terminal = !keep_terminal}));
  process_.emplace(std::move(process));
  set_nonblocking(process_->errors.get());
  watcher_ = std::thread([this] { watch(); });
  return {};
}

Status LoginProcess::wait_until_through(Millis timeout) {
  const auto start = Steady::now();
  while (!through_) {
    if (stop_.requested()) return cancelled_error();
    if (Steady::now() - start > (dialog_.has_asked() ? kPatienceWithPeople : timeout)) {
      return Error{ErrorKind::unreachable, "it did not answer in time", "check the network or VPN"};
    }
    pollfd output{data_fd(), POLLIN, 0};
    if (::poll(&output, 1, 2) <= 0) continue;
    char first = 0;
    if (::recv(data_fd(), &first, 1, MSG_PEEK) == 1) break;
    // It has ended, but its last messages may not have been read yet.
    for (int waits = 0; waits < 100 && !quiet_; ++waits) std::this_thread::sleep_for(2ms);
    if (!through_) return failure();
  }
  through_ = true;
  dialog_.answers_accepted();
  return {};
}

void LoginProcess::watch() {
  std::array<pollfd, 2> waiting{{{process_->errors.get(), POLLIN, 0}, {relay_.fd(), POLLIN, 0}}};
  while (!closing_) {
    ::poll(waiting.data(), waiting.size(), static_cast<int>(kCancelPoll.count()));
    // Messages first: they say whether the prompt that follows them is a second try.
    if (!quiet_ && !read_messages()) {
      quiet_ = true;
      waiting[0].fd = -1;
    }
    if ((waiting[1].revents & POLLIN) != 0) {
      relay_.serve([this](const Question& question) { return answer(question); });
    }
  }
}

bool LoginProcess::read_messages() {
  std::array<char, kLongestLine> buffer;
  for (;;) {
    const ssize_t got = ::read(process_->errors.get(), buffer.data(), buffer.size());
    if (got <= 0) return got < 0 && (errno == EAGAIN || errno == EINTR);
    for (const char c : std::string_view(buffer.data(), got)) {
      if (c == '\n') {
        take_line(trimmed(partial_line_));
        partial_line_.clear();
      } else if (partial_line_.size() < kLongestLine) {
        partial_line_ += c;
      }
    }
  }
}

void LoginProcess::take_line(std::string_view line) {
  if (!is_chatter(line)) {
    const std::lock_guard lock(mutex_);
    if (messages_.size() == kKeptMessages) messages_.erase(messages_.begin());
    messages_.emplace_back(line);
  }
  if (through_) return;
  if (contains_any(line, {"Sending subsystem: ", "master session id"})) {
    const std::lock_guard lock(mutex_);
    messages_.clear();
    through_ = !verdict_;
  } else if (contains(line, "HOST IDENTIFICATION HAS CHANGED")) {
    give_up(host_key_changed());
  } else if (contains(line, "Host key verification failed")) {
    give_up(host_key_unknown());
  } else if (contains_any(
                 line, {"Authenticated ", "Authentication succeeded", "Remote protocol version"})) {
    dialog_.answers_accepted();
  } else if (contains(line, "Authentications that can continue") && dialog_.answers_pending()) {
    give_up(answer_refused());
  } else if (contains_any(line, {"Next authentication method: keyboard-interactive",
                                 "Confirm user presence"})) {
    dialog_.note_help();
  } else if (contains_any(line, {"Permission denied (", "Too many authentication failures"})) {
    if (line.ends_with('.')) line.remove_suffix(1);
    give_up({ErrorKind::login, printable(line), "check the user name and key"});
  }
}

std::optional<std::string> LoginProcess::answer(const Question& question) {
  if (const std::lock_guard lock(mutex_); verdict_) return std::nullopt;
  if (question.kind == "none") {
    dialog_.note_help();
    tell_terminal(question.prompt);
    return std::nullopt;
  }
  const auto reply = [&] {
    if (contains_any(question.prompt, {"(yes/no", "Please type 'yes'"})) {
      return dialog_.confirm_host_key(question.prompt, stop_);
    }
    if (question.prompt.starts_with("Enter passphrase for")) {
      // An empty passphrase makes ssh go on to its next key.
      const auto passphrase = dialog_.passphrase(question.prompt, stop_);
      return passphrase.is(ErrorKind::login) ? Result(std::string()) : passphrase;
    }
    return dialog_.secret(question.prompt, Echo::off, stop_);
  }();
  if (reply) return *reply;
  give_up(reply.error());
  return std::nullopt;
}

void LoginProcess::give_up(Error error) {
  const std::lock_guard lock(mutex_);
  if (!verdict_) verdict_ = std::move(error);
  process_->kill();
  ::shutdown(data_fd(), SHUT_RDWR);
}

Error LoginProcess::failure() const {
  const std::lock_guard lock(mutex_);
  if (verdict_) return *verdict_;
  if (messages_.empty()) return {ErrorKind::unreachable, "the connection was closed"};
  const std::string& last = messages_.back();
  return {
      ErrorKind::unreachable, printable(last), "check the host name, and the network or VPN",
      contains(last, "Could not resolve hostname") ? Reason::unknown_host : Reason::unspecified};
}

std::string LoginProcess::messages() const {
  const std::lock_guard lock(mutex_);
  return fmt::to_string(fmt::join(messages_, "\n"));
}

std::vector<std::string> login_words(const Settings& settings, Millis timeout) {
  std::vector<std::string> words = settings.ssh_words();
  const auto seconds = std::max<long>(1, static_cast<long>(timeout.count() / 1000));
  words.insert(words.end(), {"-v", "-T", "-oNumberOfPasswordPrompts=1", "-oClearAllForwardings=yes",
                             "-oPermitLocalCommand=no", "-oCiphers=" + settings.ciphers(),
                             "-oServerAliveCountMax=3",
                             fmt::format("-oServerAliveInterval={}", (seconds + 3) / 4)});
  // Older versions refuse these options, but then no configuration can have set them.
  for (const auto& [key, value] : {std::pair{"remotecommand", "none"},
                                   {"stdinnull", "no"},
                                   {"forkafterauthentication", "no"}}) {
    if (settings.customised(key)) words.push_back(fmt::format("-o{}={}", key, value));
  }
  return words;
}

}  // namespace stage::ssh
