#include "transports/sftp/download.hpp"

#include <fcntl.h>

#include <algorithm>

#include "base/platform/file_times.hpp"
#include "transports/local/posix.hpp"
#include "transports/sftp/helper/messages.hpp"

namespace stage::sftp {
namespace {

/// What one channel carries in a round trip.
constexpr std::uint64_t kLaneShare = 2 * kMiB;

}  // namespace

template <class... Fields>
void Download::ask(std::size_t index, Type type, Handler handler, const Fields&... fields) {
  ++unanswered_;
  const auto answered = [self = shared_from_this(), handler = std::move(handler)](Reply& reply) {
    --self->unanswered_;
    handler(reply);
    self->close_when_quiet();
  };
  pipeline_.send(handles_[index].claim.lane, type, answered, fields...);
}

std::uint64_t Download::unrequested() const {
  if (ended_) return 0;
  return opened_ ? end_ - requested_to_ : request_.length.value_or(request_.seen.stamp.size);
}

void Download::advance() {
  if (handles_.empty() && !ended_) {
    open_on(pipeline_.claim(std::min(unrequested(), kLaneShare / 4)));
    // Each answer waits behind a window of data, and a range may be over by then.
    if (request_.length) open_more_lanes();
  }
  if (!opened_ || ended_) return;
  if (!may_be_mistaken()) open_more_lanes();
  while (unrequested() > 0 && in_flight_ < pipeline_.window()) {
    const auto index = freest_handle();
    if (!index) break;
    const auto size = static_cast<std::uint32_t>(
        std::min<std::uint64_t>(pipeline_.request_size(), unrequested()));
    read(*index, requested_to_, size);
    requested_to_ += size;
    in_flight_ += size;
  }
  if (delivered_to_ == end_ && !std::exchange(judging_, true)) judge();
}

void Download::open_on(Claim claim) {
  const std::size_t index = handles_.size();
  handles_.push_back({claim});
  const auto opened = [this, index](Reply& reply) {
    auto id = reply.handle();
    if (!id) return on_opened(index, id.error());
    handles_[index].id = std::move(*id);
    ask(
        index, Type::fstat, [this, index](Reply& stat) { on_opened(index, stat.entry()); },
        handles_[index].id);
  };
  ask(index, Type::open, opened, request_.path, kOpenRead, Attributes{});
}

void Download::on_opened(std::size_t index, const Result<Entry>& entry) {
  if (entry) handles_[index].stamp = entry->stamp;
  if (index > 0) return;
  if (!entry) return end(entry.error());
  if (entry->kind != Kind::file) return end(no_longer_a_file());
  if (pipeline_.extensions().helper && !request_.similar.empty())
    similar_ = Fd(open_noatime(request_.similar, O_NOFOLLOW | O_NONBLOCK));
  opened_ = *entry;
  end_ = witness_.emplace(request_, *entry).to_read_before();
  if (end_ == 0) return start_delivering(*entry);
  reading_ = Reading::before;
}

void Download::start_delivering(Entry opened) {
  // The listing may have had a finer stamp. If the file has changed since, the next run sees that.
  if (opened.stamp == request_.seen.stamp) opened.stamp = request_.seen.stamp;
  opened_ = opened;
  witness_->start(opened);
  reading_ = Reading::delivered;
  judging_ = false;
  requested_to_ = delivered_to_ =
      request_.length || opened.stamp == request_.seen.stamp ? request_.resume_at : 0;
  end_ = request_.length ? request_.resume_at + *request_.length : opened.stamp.size;
  sink_.on_open(request_.job, opened, delivered_to_);
}

// The stamp of a file that changed just now could be that of another version too.
bool Download::may_be_mistaken() const {
  return opened_->unsettled_ms > 0 && opened_->stamp != request_.seen.stamp;
}

// By the time of another OPEN, the name may lead to a newer file.
bool Download::is_usable(std::size_t index) const {
  return index == 0 || (handles_[index].stamp == opened_->stamp && !may_be_mistaken());
}

void Download::open_more_lanes() {
  while (const auto lane = lane_worth_opening()) open_on(pipeline_.claim_on(*lane, 0));
}

std::optional<LaneId> Download::lane_worth_opening() const {
  if (handles_.size() == pipeline_.lane_count() || unrequested() <= kLaneShare) return std::nullopt;
  // Lanes of one login share its window, so a login that was ready later is still worth joining.
  const bool has_enough_lanes = unrequested() <= handles_.size() * kLaneShare;
  std::optional<LaneId> best;
  for (LaneId lane = 0; lane < pipeline_.lane_count(); ++lane) {
    const auto serves_as_well = [&](const Handle& held) {
      return has_enough_lanes ? pipeline_.share_a_login(held.claim.lane, lane)
                              : held.claim.lane == lane;
    };
    if (std::ranges::any_of(handles_, serves_as_well)) continue;
    if (!best || pipeline_.busyness(lane) < pipeline_.busyness(*best)) best = lane;
  }
  return best;
}

std::optional<std::size_t> Download::freest_handle() const {
  // One lane must not take the whole window while the others are still opening.
  const std::uint64_t most = std::max(kLaneShare, pipeline_.window() / 4);
  std::optional<std::size_t> best;
  const auto busyness = [this](std::size_t i) {
    return pipeline_.busyness(handles_[i].claim.lane);
  };
  for (std::size_t i = 0; i < handles_.size(); ++i) {
    if (!is_usable(i) || (busyness(i).second >= most && unanswered_ > 0)) continue;
    if (!best || busyness(i) < busyness(*best)) best = i;
  }
  return best;
}

std::string Download::similar_bytes(std::uint64_t offset, std::uint32_t size) const {
  if (!similar_) return "";
  auto bytes = read_at(similar_.get(), offset, size);
  return bytes && bytes->size() == size ? std::move(*bytes) : "";
}

void Download::read(std::size_t index, std::uint64_t offset, std::uint32_t size) {
  const auto at_hand = std::make_shared<std::string>(similar_bytes(offset, size));
  pipeline_.add_load(handles_[index].claim.lane, size);
  const auto answered = [this, index, offset, size, at_hand](Reply& reply) {
    pipeline_.add_load(handles_[index].claim.lane, -std::int64_t{size});
    if (ended_) return;
    const bool is_the_same = !at_hand->empty() && reply.type() == Type::status && reply.status();
    if (is_the_same && reading_ == Reading::delivered) sink_.on_unfetched(request_.job, size);
    auto data = is_the_same ? std::move(*at_hand) : reply.take_data();
    if (!data) return end(data.error());
    const auto got = static_cast<std::uint32_t>(data->size());
    if (got == 0 || got > size) return end(malformed_reply());
    if (got < size) read(index, offset + got, size - got);
    arrived_.emplace(offset, std::move(*data));
    deliver();
  };
  const std::string& handle = handles_[index].id;
  if (at_hand->empty()) return ask(index, Type::read, answered, handle, offset, size);
  const Digest digest = Digest::of(*at_hand);
  ask(index, Type::extended, answered, helper::kReadUnless, handle, offset, size, digest.high,
      digest.low);
}

void Download::deliver() {
  while (!arrived_.empty() && arrived_.begin()->first == delivered_to_) {
    std::string data = std::move(arrived_.extract(arrived_.begin()).mapped());
    delivered_to_ += data.size();
    in_flight_ -= data.size();
    if (reading_ != Reading::delivered) {
      reading_ == Reading::before ? witness_->add_before(data) : witness_->add_again(data);
      continue;
    }
    if (!request_.length) witness_->add(data);
    if (!sink_.on_data(request_.job, std::move(data))) return end(cancelled_error());
  }
}

void Download::judge() {
  if (request_.length) return end({});
  if (reading_ == Reading::again)
    return end(witness_->readings_agree() ? Status{} : changed_while_read());
  const auto answered = [this](Reply& reply) {
    const auto now = reply.entry();
    if (!now) return end(now.error());
    if (reading_ == Reading::before) return start_delivering(*now);
    switch (witness_->judge(now->stamp)) {
      case ReadWitness::Verdict::whole: return end({});
      case ReadWitness::Verdict::changed: return end(changed_while_read());
      case ReadWitness::Verdict::read_again: break;
    }
    reading_ = Reading::again;
    judging_ = false;
    requested_to_ = delivered_to_ = 0;
  };
  ask(0, Type::fstat, answered, handles_[0].id);
}

void Download::end(Status outcome) {
  ended_ = true;
  in_flight_ -= requested_to_ - delivered_to_;
  arrived_.clear();
  sink_.on_end(request_.job, std::move(outcome));
  close_when_quiet();
}

// A server reuses handle numbers, so none is closed while a request may still name it.
void Download::close_when_quiet() {
  if (!ended_ || unanswered_ > 0) return;
  for (const Handle& handle : std::exchange(handles_, {})) {
    if (!handle.id.empty()) pipeline_.send_and_forget(handle.claim.lane, Type::close, handle.id);
    pipeline_.release(handle.claim);
  }
}

}  // namespace stage::sftp
