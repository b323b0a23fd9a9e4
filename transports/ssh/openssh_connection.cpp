#include "transports/ssh/openssh_connection.hpp"

#include <poll.h>
#include <sys/socket.h>

#include <cerrno>

#include "base/platform/sockets.hpp"
#include "base/text.hpp"
#include "base/units.hpp"
#include "transports/ssh/outbox.hpp"

namespace stage::ssh {
namespace {

constexpr std::string_view kFirstSubsystem = "sftp";

bool would_block() { return errno == EAGAIN || errno == EINTR; }

/// Moves bytes between a listener and the socket of one `ssh`, on a thread of its own.
class ProcessChannel final : public Channel {
public:
  /// Without a `process` of its own, the channel is the one that `login` carries.
  ProcessChannel(std::optional<Process> process, const LoginProcess* login,
                 std::pair<Fd, Fd> wake_ends, std::shared_ptr<ChannelListener> listener)
      : process_(std::move(process)),
        login_(login),
        data_(process_ ? process_->data.get() : login->data_fd()),
        waker_(std::move(wake_ends)),
        listener_(std::move(listener)),
        thread_([this] { run(); }) {}

  ~ProcessChannel() override {
    stopping_ = true;
    waker_.wake();
    thread_.join();
    // The master holds this socket too, and closes the session only when it ends.
    ::shutdown(data_, SHUT_RDWR);
  }

  void send(std::string bytes) override {
    outbox_.add(std::move(bytes));
    waker_.wake();
  }
  void end_input() override {
    outbox_.end();
    waker_.wake();
  }

private:
  void run() {
    set_nonblocking(data_);
    int errors = process_ ? process_->errors.get() : -1;
    while (!stopping_) {
      waker_.rearm();
      if (outbox_.take_end()) ::shutdown(data_, SHUT_WR);
      const short events = outbox_.front().bytes.empty() ? POLLIN : POLLIN | POLLOUT;
      std::array<pollfd, 3> waiting{
          {{data_, events, 0}, {errors, POLLIN, 0}, {waker_.fd(), POLLIN, 0}}};
      ::poll(waiting.data(), waiting.size(), -1);
      if (waiting[2].revents != 0) waker_.drain();
      if (waiting[1].revents != 0 && !read_errors(errors)) errors = -1;
      if ((waiting[0].revents & POLLOUT) != 0) write_input();
      if ((waiting[0].revents & ~POLLOUT) != 0 && !read_output()) break;
    }
    listener_->on_end({std::nullopt, process_ ? error_output_ : login_->messages(),
                       contains(error_output_, "Session open refused by peer")});
  }

  void write_input() {
    const std::string_view bytes = outbox_.front().bytes;
    const ssize_t written = ::send(data_, bytes.data(), bytes.size(), MSG_NOSIGNAL);
    if (written >= 0 || !would_block()) outbox_.consume(written >= 0 ? written : bytes.size());
  }

  bool read_output() {
    const ssize_t got = ::read(data_, buffer_.data(), buffer_.size());
    if (got > 0) listener_->on_output({buffer_.data(), static_cast<std::size_t>(got)});
    return got > 0 || (got < 0 && would_block());
  }

  bool read_errors(int fd) {
    const ssize_t got = ::read(fd, buffer_.data(), buffer_.size());
    if (got <= 0) return false;
    error_output_.append(buffer_, 0,
                         std::min<std::size_t>(got, kKeptErrorOutput - error_output_.size()));
    return true;
  }

  std::optional<Process> process_;
  const LoginProcess* login_;
  const int data_;
  Waker waker_;
  Outbox outbox_;
  std::shared_ptr<ChannelListener> listener_;
  std::string buffer_ = std::string(256 * kKiB, '\0');
  std::string error_output_;
  std::atomic<bool> stopping_ = false;
  std::thread thread_;
};

class EndedChannel final : public Channel {
public:
  void send(std::string /*bytes*/) override {}
  void end_input() override {}
};

class OpensshConnection final : public Connection {
public:
  OpensshConnection(const Settings& settings, std::string control_path,
                    std::unique_ptr<LoginProcess> login)
      : settings_(settings), control_path_(std::move(control_path)), login_(std::move(login)) {}

  std::unique_ptr<Channel> open(ChannelRequest request,
                                std::shared_ptr<ChannelListener> listener) override {
    auto channel = try_open(request, listener);
    if (channel) return std::move(*channel);
    listener->on_end({std::nullopt, channel.error().message});
    return std::make_unique<EndedChannel>();
  }

  [[nodiscard]] bool watches_link() const override { return login_ != nullptr; }

private:
  Result<std::unique_ptr<Channel>> try_open(const ChannelRequest& request,
                                            const std::shared_ptr<ChannelListener>& listener) {
    STAGE_ASSIGN(auto wake_ends, socket_pair());
    const bool subsystem = request.type == ChannelRequest::Type::subsystem;
    std::optional<Process> process;
    if (!login_ || !subsystem || request.text != kFirstSubsystem || first_taken_.exchange(true)) {
      Program command{.words = settings_.ssh_words(), .without_terminal = true};
      // When the master refuses a session, ssh would log in afresh; "false" leaves it no way to.
      command.words.insert(
          command.words.end(),
          {"-T", "-x", "-a", "-S", control_path_, "-oControlMaster=no", "-oProxyCommand=false",
           "-oClearAllForwardings=yes", "-oPermitLocalCommand=no", "-oLogLevel=ERROR"});
      if (settings_.customised("remotecommand")) command.words.emplace_back("-oRemoteCommand=none");
      if (subsystem) command.words.emplace_back("-s");
      command.words.insert(command.words.end(), {"--", settings_.destination(), request.text});
      STAGE_ASSIGN(Process started, Process::start(command));
      process.emplace(std::move(started));
    }
    return {std::make_unique<ProcessChannel>(std::move(process), login_.get(), std::move(wake_ends),
                                             listener)};
  }

  const Settings& settings_;
  std::string control_path_;
  std::unique_ptr<LoginProcess> login_;
  std::atomic<bool> first_taken_ = false;
};

}  // namespace

bool master_is_open(const Settings& settings) {
  if (!settings.enabled("controlpath")) return false;
  Program check{settings.ssh_words()};
  settings.add_overrides(check.words);
  check.words.insert(check.words.end(), {"-O", "check", "--", settings.destination()});
  const auto answer = run_program(check);
  return answer && answer->exit_code == 0;
}

std::unique_ptr<Connection> join_master(const Settings& settings) {
  return std::make_unique<OpensshConnection>(settings, settings.get("controlpath"), nullptr);
}

Result<std::unique_ptr<Connection>> start_master(const Login& login, bool as_users_master) {
  auto process = std::make_unique<LoginProcess>(login);
  STAGE_TRY(process->prepare());
  const std::string control_path =
      as_users_master ? login.settings.get("controlpath") : process->control_path();
  std::vector<std::string> words = login_words(login.settings, login.options.timeout);
  // The user's later sessions get X11 and the agent only if their master allows them.
  if (!as_users_master) {
    words.insert(words.end(),
                 {"-x", "-a", "-oControlMaster=yes", "-oControlPersist=no", "-S", control_path});
  }
  login.settings.add_overrides(words);
  // The master carries the first channel, so it ends when we do, however we end.
  words.insert(words.end(),
               {"-s", "--", login.settings.destination(), std::string(kFirstSubsystem)});
  STAGE_TRY(process->start(std::move(words), login));
  STAGE_TRY(process->wait_until_through(login.options.timeout));
  return {std::make_unique<OpensshConnection>(login.settings, control_path, std::move(process))};
}

}  // namespace stage::ssh
