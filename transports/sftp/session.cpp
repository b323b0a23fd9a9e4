#include "transports/sftp/session.hpp"

#include <algorithm>

namespace stage::sftp {
namespace {

constexpr int kLanesOnExtraLogins = 4;
/// Below these, the work is done before another lane, or login, would be ready.
constexpr std::uint64_t kFilesWorthLanes = 32;
constexpr std::uint64_t kBytesWorthLanes = 2 * kMiB;
constexpr std::uint64_t kBytesWorthLogins = 48 * kMiB;

}  // namespace

Session::~Session() { close(); }

void Session::close() {
  abandon({ErrorKind::disconnected, "the connection was closed"});
  closing_.request();
  for (std::thread& login : std::exchange(logins_, {})) login.join();
  for (OpenLane& open : lanes_) open.channel->end_input();
}

Status Session::start(const Cancel& cancel) {
  STAGE_ASSIGN(auto connection, host_.connect(cancel));
  // With the link known to be up, silence is a file system that stalls, as Lustre does.
  patience_ = host_.timeout() * (connection->watches_link() ? 10 : 1);
  connections_.push_back(std::move(connection));
  open_lanes(0, 1);

  const Lane& first = *lanes_[0].lane;
  const auto deadline = Steady::now() + host_.timeout();
  while (first.state() == Lane::State::greeting && Steady::now() < deadline) {
    if (cancel.requested()) return cancelled_error();
    std::vector<Reply> none;
    router_->lane_changes.wait(kCancelPoll, none);
  }
  if (first.state() != Lane::State::ready) {
    Error failure = first.failure().within("cannot use " + host_.name());
    if (failure.kind != ErrorKind::login) failure.kind = ErrorKind::unreachable;
    return failure;
  }
  extensions_ = first.extensions();
  return {};
}

void Session::open_lanes(std::size_t connection, int count) {
  std::string init;
  append_packet(init, Type::init, 3);
  for (int i = 0; i < count; ++i) {
    auto lane = std::make_shared<Lane>(router_);
    auto channel = connections_[connection]->open({ChannelRequest::Type::subsystem, "sftp"}, lane);
    channel->send(init);
    lanes_.push_back({std::move(lane), std::move(channel), connection});
  }
}

int Session::lanes_per_login() const { return extensions_.mixes_channels ? 1 : tuning_.channels; }

void Session::widen(std::uint64_t files, std::uint64_t bytes) {
  const std::lock_guard lock(mutex_);
  if (failure_) return;
  if ((files >= kFilesWorthLanes || bytes >= kBytesWorthLanes) &&
      !std::exchange(lanes_widened_, true)) {
    // Those past the server's MaxSessions are refused, and we make do with the rest.
    open_lanes(0, lanes_per_login() - 1);
  }
  if (bytes >= kBytesWorthLogins && logins_.empty() && host_.allows_more_logins()) {
    logins_expected_ = tuning_.connections;
    for (int i = 1; i < tuning_.connections; ++i) logins_.emplace_back([this] { log_in_again(); });
  }
}

void Session::log_in_again() {
  auto connection = host_.connect(closing_);
  if (!connection) {
    --logins_expected_;
    return;
  }
  const std::lock_guard lock(mutex_);
  connections_.push_back(std::move(*connection));
  open_lanes(connections_.size() - 1, std::min(lanes_per_login(), kLanesOnExtraLogins));
}

Status Session::refresh(std::vector<LaneLink>& known) {
  const std::lock_guard lock(mutex_);
  if (failure_) return *failure_;
  for (OpenLane& open : lanes_) {
    const Lane::State state = open.lane->state();
    if (state == Lane::State::lost) return lose(open.lane->failure());
    if (state == Lane::State::ready && !std::exchange(open.counted, true)) {
      ready_.push_back({open.channel.get(), open.connection});
    }
  }
  if (known.size() != ready_.size()) known = ready_;
  return {};
}

Error Session::abandon(const Error& cause) {
  const std::lock_guard lock(mutex_);
  return lose(cause);
}

Error Session::lose(const Error& cause) {
  if (!failure_) {
    failure_ = cause.within("lost the link to " + host_.name());
    // A server that breaks the protocol would do so again.
    if (cause.kind != ErrorKind::disconnected) failure_->kind = ErrorKind::unreachable;
  }
  return *failure_;
}

bool Session::lost() const {
  const std::lock_guard lock(mutex_);
  return failure_ || std::any_of(lanes_.begin(), lanes_.end(), [](const OpenLane& open) {
           return open.lane->state() == Lane::State::lost;
         });
}

Limits Session::limits() const {
  const std::lock_guard lock(mutex_);
  return limits_;
}

void Session::set_limits(Limits limits, Millis round_trip) {
  const std::lock_guard lock(mutex_);
  limits_ = limits;
  round_trip_ = round_trip;
}

std::uint64_t Session::window() const {
  // Data waits a round trip for its OPEN and another for its answer. This covers both at
  // 1 Gbit/s, twice over.
  constexpr std::uint64_t kBytesPerMillisecond = 512 * kKiB;
  const std::lock_guard lock(mutex_);
  return std::clamp(round_trip_.count() * kBytesPerMillisecond, 8 * kMiB, 64 * kMiB);
}

std::unique_ptr<Channel> Session::run_command(std::string command,
                                              std::shared_ptr<ChannelListener> listener) {
  const std::lock_guard lock(mutex_);
  return connections_.back()->open({ChannelRequest::Type::command, std::move(command)},
                                   std::move(listener));
}

}  // namespace stage::sftp
