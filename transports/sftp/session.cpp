#include "transports/sftp/session.hpp"

#include <algorithm>

#include "transports/sftp/helper/messages.hpp"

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

void Session::adopt(std::shared_ptr<Connection> connection) {
  // With the link known to be up, silence is a file system that stalls, as Lustre does.
  patience_ = host_.timeout() * (connection->watches_link() ? 10 : 1);
  connections_.push_back(std::move(connection));
}

Status Session::start(bool tries_helper, const Cancel& cancel) {
  STAGE_ASSIGN(auto connection, host_.connect(cancel));
  adopt(std::move(connection));
  if (tries_helper) helper_trial_ = try_helper(cancel);
  if (lanes_.empty()) add_lanes(open_lanes(*connections_[0], 1, /*to_helper=*/false), 0);
  STAGE_TRY(await_greeting(*lanes_[0].lane, cancel));
  extensions_ = lanes_[0].lane->extensions();
  return {};
}

Status Session::take_over_from(const Session& plain, const Cancel& cancel) {
  {
    const std::lock_guard lock(plain.mutex_);
    adopt(plain.connections_[0]);
  }
  set_limits(plain.limits(), plain.round_trip());
  STAGE_TRY(try_helper(cancel));
  extensions_ = lanes_[0].lane->extensions();
  return {};
}

Status Session::try_helper(const Cancel& cancel) {
  auto opened = open_lanes(*connections_[0], 1, /*to_helper=*/true);
  const Lane& lane = *opened[0].lane;
  if (!await_greeting(lane, cancel)) {
    const std::string said = lane.last_words();
    return Error{ErrorKind::failed,
                 "it does not start" + (said.empty() ? "" : ", and the host said: " + said)};
  }
  const Extensions& offered = lane.extensions();
  if (offered.helper || offered.helper_version.empty()) {
    add_lanes(std::move(opened), 0);
    return offered.helper ? Status{} : Error{ErrorKind::not_found, "the host runs no commands"};
  }
  // The host may have no second session to give.
  opened[0].channel->end_input();
  const auto deadline = Steady::now() + host_.timeout();
  for (std::vector<Reply> none;
       lane.state() == Lane::State::ready && Steady::now() < deadline && !cancel.requested();)
    router_->lane_changes.wait(kCancelPoll, none);
  return Error{ErrorKind::failed, "it has version " + offered.helper_version +
                                      ", and this one has " + std::string(helper::version())};
}

Status Session::await_greeting(const Lane& lane, const Cancel& cancel) const {
  const auto deadline = Steady::now() + host_.timeout();
  while (lane.state() == Lane::State::greeting && Steady::now() < deadline) {
    if (cancel.requested()) return cancelled_error();
    std::vector<Reply> none;
    router_->lane_changes.wait(kCancelPoll, none);
  }
  if (lane.state() == Lane::State::ready) return {};
  Error failure = lane.failure().within("cannot use " + host_.name());
  if (failure.kind != ErrorKind::login) failure.kind = ErrorKind::unreachable;
  return failure;
}

std::vector<Session::OpenLane> Session::open_lanes(Connection& connection, int count,
                                                   bool to_helper) {
  const ChannelRequest request =
      to_helper ? ChannelRequest{ChannelRequest::Type::command, helper::command()}
                : ChannelRequest{ChannelRequest::Type::subsystem, "sftp"};
  std::vector<OpenLane> lanes;
  std::string init;
  append_packet(init, Type::init, 3);
  for (int i = 0; i < count; ++i) {
    auto lane = std::make_shared<Lane>(router_);
    auto channel = connection.open(request, lane);
    channel->send(init);
    lanes.push_back({std::move(lane), std::move(channel)});
  }
  return lanes;
}

void Session::add_lanes(std::vector<OpenLane> lanes, std::size_t connection) {
  for (OpenLane& open : lanes) lanes_.emplace_back(std::move(open)).connection = connection;
}

int Session::lanes_per_login() const { return extensions_.mixes_channels ? 1 : tuning_.channels; }

void Session::widen(std::uint64_t files, std::uint64_t bytes,
                    const std::vector<std::string>& landmarks) {
  const std::lock_guard lock(mutex_);
  if (failure_) return;
  if ((files >= kFilesWorthLanes || bytes >= kBytesWorthLanes) &&
      !std::exchange(lanes_widened_, true)) {
    // Those past the server's MaxSessions are refused, and we make do with the rest.
    const bool wants_spare = tuning_.shell && lanes_per_login() > 1;
    if (wants_spare) spare_state_ = Spare::wanted;
    add_lanes(
        open_lanes(*connections_[0], lanes_per_login() - (wants_spare ? 0 : 1), extensions_.helper),
        0);
  }
  if (bytes < kBytesWorthLogins || tuning_.connections < 2 || !logins_.empty() ||
      !host_.allows_more_logins())
    return;
  logins_expected_ = tuning_.connections;
  const std::shared_future first =
      std::async(std::launch::async, view_through, std::ref(*lanes_[0].channel), std::ref(*router_),
                 landmarks, host_.timeout(), std::cref(closing_));
  for (int i = 1; i < tuning_.connections; ++i) {
    logins_.emplace_back([this, first, landmarks] {
      if (!log_in_again(first, landmarks)) --logins_expected_;
    });
  }
}

Status Session::log_in_again(const std::shared_future<Result<View>>& first,
                             const std::vector<std::string>& landmarks) {
  STAGE_ASSIGN(auto connection, host_.connect(closing_));
  auto lanes =
      open_lanes(*connection, std::min(lanes_per_login(), kLanesOnExtraLogins), extensions_.helper);
  STAGE_TRY(await_greeting(*lanes[0].lane, closing_));
  if (!first.get()) return first.get().error();
  STAGE_ASSIGN(const View view,
               view_through(*lanes[0].channel, *router_, landmarks, host_.timeout(), closing_));
  if (!view.may_follow(*first.get())) return Error{ErrorKind::failed, "it is another machine"};
  const std::lock_guard lock(mutex_);
  connections_.push_back(std::move(connection));
  add_lanes(std::move(lanes), connections_.size() - 1);
  return {};
}

void Session::free_a_session() {
  const auto is_new_and = [](Lane::State state) {
    return [state](const OpenLane& open) {
      return open.connection == 0 && !open.counted && open.lane->state() == state;
    };
  };
  if (spare_state_ == Spare::wanted) {
    const auto ready =
        std::find_if(lanes_.begin() + 1, lanes_.end(), is_new_and(Lane::State::ready));
    if (ready == lanes_.end()) return;
    spare_ = std::move(*ready);
    lanes_.erase(ready);
    spare_state_ = Spare::held;
  }
  if (spare_state_ == Spare::held &&
      std::ranges::none_of(lanes_, is_new_and(Lane::State::greeting))) {
    spare_.channel->end_input();
    spare_state_ = Spare::closed;
  }
}

bool Session::await_free_session(Steady::time_point deadline, const Cancel& cancel) {
  for (std::vector<Reply> none; !cancel.requested() && Steady::now() < deadline;
       router_->lane_changes.wait(kCancelPoll, none)) {
    const std::lock_guard lock(mutex_);
    const bool are_all_answered = std::ranges::none_of(
        lanes_, [](const OpenLane& open) { return open.lane->state() == Lane::State::greeting; });
    free_a_session();
    if (spare_state_ == Spare::closed && spare_.lane->state() == Lane::State::lost) return true;
    if (failure_ || spare_state_ == Spare::none ||
        (spare_state_ == Spare::wanted && are_all_answered))
      break;
  }
  return false;
}

Status Session::refresh(std::vector<LaneLink>& known) {
  const std::lock_guard lock(mutex_);
  if (failure_) return *failure_;
  free_a_session();
  for (OpenLane& open : lanes_) {
    // One that got ready just now may have to be the spare.
    if (spare_state_ == Spare::wanted && open.connection == 0 && &open != lanes_.data()) continue;
    const Lane::State state = open.lane->state();
    if (state == Lane::State::lost) return lose(open.lane->failure());
    // The helper may have been replaced since the first lane started.
    if (state == Lane::State::ready && open.lane->extensions().helper == extensions_.helper &&
        !std::exchange(open.counted, true)) {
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

std::unique_ptr<Channel> Session::open_command(std::string command,
                                               std::shared_ptr<ChannelListener> listener) {
  const std::lock_guard lock(mutex_);
  return connections_.front()->open({ChannelRequest::Type::command, std::move(command)},
                                    std::move(listener));
}

}  // namespace stage::sftp
