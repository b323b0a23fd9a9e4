#include "transports/sftp/pipeline.hpp"

#include <algorithm>

namespace stage::sftp {
namespace {

/// The overhead of one file, counted as bytes when load is spread over lanes.
constexpr std::uint64_t kHandleWeight = 4 * kKiB;
/// Small files stay on one lane for this long, so that they share packets and wake-ups.
constexpr std::uint64_t kStreakBytes = 384 * kKiB;
constexpr Millis kShortLink{1};
constexpr Millis kWindDown{400};

}  // namespace

Pipeline::Pipeline(std::shared_ptr<Session> session)
    : session_(std::move(session)), limits_(session_->limits()), window_(session_->window()) {
  // If the session is lost, requests for this lane go nowhere and run() says why.
  uses_.resize(1);
  first_id_ = session_->router().reserve_ids(mailbox_);
  if (!first_id_)
    session_->abandon({ErrorKind::disconnected, "too many requests were left unanswered"});
  (void)refresh_lanes();
}

Pipeline::~Pipeline() {
  if (first_id_ && idle()) session_->router().give_back(*first_id_);
}

std::uint32_t Pipeline::await(Handler handler) {
  if (free_slots_.empty()) {
    free_slots_.push_back(static_cast<std::uint32_t>(handlers_.size()));
    handlers_.emplace_back();
  }
  const std::uint32_t slot = free_slots_.back();
  free_slots_.pop_back();
  handlers_[slot] = std::move(handler);
  return first_id_.value_or(0) + slot;
}

Status Pipeline::refresh_lanes() {
  STAGE_TRY(session_->refresh(lanes_));
  uses_.resize(lanes_.size());
  for (const LaneLink& link : lanes_) {
    if (link.connection >= connection_loads_.size()) connection_loads_.resize(link.connection + 1);
  }
  return {};
}

bool Pipeline::can_claim() const {
  return std::any_of(uses_.begin(), uses_.end(),
                     [this](const LaneUse& use) { return use.handles < limits_.open_handles; });
}

std::pair<std::uint64_t, std::uint64_t> Pipeline::busyness(LaneId lane) const {
  return {connection_loads_[lanes_[lane].connection], uses_[lane].load};
}

Claim Pipeline::claim(std::uint64_t bytes) {
  const auto full = [this](LaneId lane) { return uses_[lane].handles >= limits_.open_handles; };
  // On a short link one lane fills a login, and servers that share a file only contend for it.
  // So a further lane gets a block only once the earlier ones have a queue.
  const bool queues = bytes == kBlockSize && session_->round_trip() <= kShortLink;
  const auto rank = [&](LaneId lane) {
    const auto [of_login, of_lane] = busyness(lane);
    return std::tuple(full(lane), of_login, queues ? of_lane / (2 * kBlockSize) : of_lane,
                      queues ? lane : 0);
  };
  streak_bytes_ += bytes + kHandleWeight;
  if (streak_bytes_ > kStreakBytes || full(last_claimed_)) {
    streak_bytes_ = bytes;
    for (LaneId lane = 0; lane < lanes_.size(); ++lane) {
      if (rank(lane) < rank(last_claimed_)) last_claimed_ = lane;
    }
  }
  return claim_on(last_claimed_, bytes);
}

Claim Pipeline::claim_on(LaneId lane, std::uint64_t bytes) {
  ++uses_[lane].handles;
  add_load(lane, static_cast<std::int64_t>(bytes + kHandleWeight));
  return {lane, bytes + kHandleWeight};
}

void Pipeline::release(const Claim& claim) {
  --uses_[claim.lane].handles;
  add_load(claim.lane, -static_cast<std::int64_t>(claim.bytes));
}

void Pipeline::add_load(LaneId lane, std::int64_t bytes) {
  uses_[lane].load += bytes;
  connection_loads_[lanes_[lane].connection] += bytes;
}

void Pipeline::flush(LaneId lane) {
  std::string& packets = uses_[lane].packets;
  if (packets.empty() || lane >= lanes_.size()) return;
  // A full batch is handed over; a small one is copied, and leaves its room for the next.
  const bool full = packets.size() >= kFlushSize;
  lanes_[lane].channel->send(full ? std::move(packets) : packets);
  packets.clear();
  if (full) packets.reserve(kFlushSize + limits_.request_size + kKiB);
}

bool Pipeline::exchange() {
  for (LaneId lane = 0; lane < lanes_.size(); ++lane) flush(lane);
  mailbox_->wait(kCancelPoll, replies_);
  for (Reply& reply : replies_) {
    const std::uint32_t slot = reply.id() % ReplyRouter::kIdsPerCall;
    if (slot >= handlers_.size() || !handlers_[slot]) {
      session_->abandon(unasked_reply());
      break;
    }
    const Handler handler = std::exchange(handlers_[slot], nullptr);
    free_slots_.push_back(slot);
    handler(reply);
  }
  return !replies_.empty();
}

Status Pipeline::run(const std::function<bool()>& refill, const Cancel& cancel) {
  Steady::duration silence{};
  while (!cancel.requested()) {
    STAGE_TRY(refresh_lanes());
    const bool done = refill();
    if (done && idle()) return {};
    const auto start = Steady::now();
    if (exchange() || idle()) {
      silence = {};
      continue;
    }
    // Counted in polls, so that the time for which we were suspended is not taken for a silent
    // server.
    silence += std::min<Steady::duration>(Steady::now() - start, 2 * kCancelPoll);
    if (silence > session_->patience()) {
      const double seconds = std::chrono::duration<double>(session_->patience()).count();
      return session_->abandon(
          {ErrorKind::disconnected, "nothing was answered for " + format_seconds(seconds)});
    }
  }
  return cancelled_error();
}

void Pipeline::wind_down() {
  const auto deadline = Steady::now() + kWindDown;
  while (!idle() && Steady::now() < deadline && refresh_lanes()) exchange();
}

}  // namespace stage::sftp
