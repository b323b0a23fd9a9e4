#include "transports/ssh/libssh_connection.hpp"

#include <libssh/server.h>
#include <poll.h>

#include "base/platform/sockets.hpp"
#include "base/units.hpp"
#include "transports/ssh/libssh_channel.hpp"

namespace stage::ssh {
namespace {

constexpr int kTickMs = 200;
constexpr std::size_t kUrgentSize = 4 * kKiB;

class ChannelHandle final : public Channel {
public:
  ChannelHandle(std::shared_ptr<LibsshChannel> channel, Waker& waker)
      : channel_(std::move(channel)), waker_(waker) {}
  ~ChannelHandle() override {
    channel_->abandoned = true;
    waker_.wake();
  }

  void send(std::string bytes) override {
    channel_->outbox.add(std::move(bytes));
    waker_.wake();
  }
  void end_input() override {
    channel_->outbox.end();
    waker_.wake();
  }

private:
  std::shared_ptr<LibsshChannel> channel_;
  Waker& waker_;
};

class LibsshConnection final : public Connection {
public:
  LibsshConnection(std::unique_ptr<LibsshSession> session, std::pair<Fd, Fd> wake_ends,
                   Millis timeout)
      : owner_(std::move(session)),
        session_(owner_->get()),
        waker_(std::move(wake_ends)),
        timeout_(timeout),
        thread_([this] { run(); }) {}

  ~LibsshConnection() override {
    stopping_ = true;
    waker_.wake();
    thread_.join();
  }

  std::unique_ptr<Channel> open(ChannelRequest request,
                                std::shared_ptr<ChannelListener> listener) override {
    auto channel = std::make_shared<LibsshChannel>(std::move(request), std::move(listener));
    std::unique_lock lock(mutex_);
    if (failure_) {
      lock.unlock();
      channel->finish(failure_);
    } else {
      requested_.push_back(channel);
      waker_.wake();
    }
    return std::make_unique<ChannelHandle>(std::move(channel), waker_);
  }

  [[nodiscard]] bool watches_link() const override { return true; }

private:
  void run() {
    ssh_set_blocking(session_, 0);
    ssh_set_counters(session_, &traffic_, nullptr);
    ssh_event event = ssh_event_new();
    ssh_event_add_session(event, session_);
    const auto drain = [](socket_t, int, void* waker) {
      static_cast<Waker*>(waker)->drain();
      return 0;
    };
    ssh_event_add_fd(event, waker_.fd(), POLLIN, drain, &waker_);

    const Error failure = serve(event);
    {
      const std::lock_guard lock(mutex_);
      failure_ = failure;
    }
    adopt_requested();
    for (const auto& channel : channels_) channel->finish(failure);

    ssh_event_remove_fd(event, waker_.fd());
    ssh_event_remove_session(event, session_);
    ssh_event_free(event);
    ssh_set_counters(session_, nullptr, nullptr);
  }

  Error serve(ssh_event event) {
    while (!stopping_) {
      if ((ssh_get_status(session_) & (SSH_CLOSED | SSH_CLOSED_ERROR)) != 0 ||
          ssh_is_connected(session_) == 0) {
        return {ErrorKind::disconnected, "the connection was closed"};
      }
      if (!heard_lately()) {
        return {ErrorKind::disconnected,
                "nothing came for " + format_seconds(static_cast<double>(timeout_.count()) / 1000)};
      }
      waker_.rearm();
      const std::uint64_t moved = traffic_.in_bytes + traffic_.out_bytes;
      adopt_requested();
      advance_channels();
      write_most_urgent();
      // Any libssh call may have polled, and so used up the event that we would wait for.
      if (moved != traffic_.in_bytes + traffic_.out_bytes || waker_.woken()) continue;
      if (ssh_event_dopoll(event, kTickMs) == SSH_ERROR && errno != EINTR) {
        return {ErrorKind::disconnected, "the connection was closed"};
      }
    }
    return cancelled_error();
  }

  void adopt_requested() {
    const std::lock_guard lock(mutex_);
    channels_.insert(channels_.end(), requested_.begin(), requested_.end());
    requested_.clear();
  }

  void advance_channels() {
    std::erase_if(channels_, [this](const std::shared_ptr<LibsshChannel>& channel) {
      if (channel->advance(session_)) return false;
      channel->finish(std::nullopt);
      return true;
    });
  }

  // Small requests go first, as data waits on their answers. Data goes in the order it came, so
  // that on a slow link blocks finish one after another and little is lost to a kill.
  void write_most_urgent() {
    if ((ssh_get_status(session_) & SSH_WRITE_PENDING) != 0) return;
    LibsshChannel* chosen = nullptr;
    std::pair<bool, Steady::time_point> best;
    for (const auto& channel : channels_) {
      if (channel->writable() == 0) continue;
      const Outbox::Front front = channel->outbox.front();
      const std::pair rank(front.bytes.size() > kUrgentSize, front.queued);
      if (chosen == nullptr || rank < best) {
        chosen = channel.get();
        best = rank;
      }
    }
    if (chosen != nullptr) chosen->write();
  }

  bool heard_lately() {
    const auto now = Steady::now();
    if (std::exchange(heard_bytes_, traffic_.in_bytes) != traffic_.in_bytes) heard_at_ = now;
    if (now - heard_at_ > timeout_ / 4 && now - probed_at_ >= Millis(kTickMs)) {
      // After a suspend or Ctrl-Z, the host gets time to answer before it is judged.
      if (probed_at_ < heard_at_) heard_at_ = now - timeout_ / 4;
      probed_at_ = now;
      ssh_send_keepalive(session_);
    }
    return now - heard_at_ < timeout_;
  }

  std::unique_ptr<LibsshSession> owner_;
  ssh_session session_;
  Waker waker_;
  const Millis timeout_;
  std::atomic<bool> stopping_ = false;

  std::mutex mutex_;
  std::vector<std::shared_ptr<LibsshChannel>> requested_;
  std::optional<Error> failure_;

  std::vector<std::shared_ptr<LibsshChannel>> channels_;
  ssh_counter_struct traffic_{};
  std::uint64_t heard_bytes_ = 0;
  Steady::time_point heard_at_ = Steady::now();
  Steady::time_point probed_at_;
  std::thread thread_;
};

}  // namespace

Result<std::unique_ptr<Connection>> run_session(std::unique_ptr<LibsshSession> session,
                                                Millis timeout) {
  STAGE_ASSIGN(auto wake_ends, socket_pair());
  return {std::make_unique<LibsshConnection>(std::move(session), std::move(wake_ends), timeout)};
}

}  // namespace stage::ssh
