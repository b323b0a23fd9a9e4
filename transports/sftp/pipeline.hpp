#pragma once

#include <functional>

#include "transports/sftp/session.hpp"

namespace stage::sftp {

using LaneId = std::size_t;
using Handler = std::function<void(Reply&)>;

/// A share of one lane, for as long as a file or folder is being worked on there.
struct Claim {
  LaneId lane = 0;
  std::uint64_t bytes = 0;
};

/// One call's requests in flight. Handlers run on the calling thread, inside run(), so they need
/// no locks, and a sink that blocks holds up this call alone.
class Pipeline {
public:
  explicit Pipeline(std::shared_ptr<Session> session);
  Pipeline(const Pipeline&) = delete;
  ~Pipeline();

  [[nodiscard]] const Extensions& extensions() const { return session_->extensions(); }
  [[nodiscard]] std::size_t request_size() const { return limits_.request_size; }
  [[nodiscard]] std::uint64_t window() const { return window_; }
  /// How many bytes may be in flight. Data cannot move to another lane, so this is smaller while
  /// more logins are still being made.
  [[nodiscard]] std::uint64_t write_window() const {
    return window_ * connection_loads_.size() /
           std::max(connection_loads_.size(), session_->logins_expected());
  }
  void narrow_window(std::uint64_t most) { window_ = std::min(window_, most); }
  [[nodiscard]] std::size_t lane_count() const { return lanes_.size(); }

  template <class... Fields>
  void send(LaneId lane, Type type, Handler handler, const Fields&... fields) {
    LaneUse& use = uses_[lane];
    append_packet(use.packets, type, await(std::move(handler)), fields...);
    if (use.packets.size() >= kFlushSize) flush(lane);
  }

  /// For a request whose answer changes nothing.
  template <class... Fields>
  void send_and_forget(LaneId lane, Type type, const Fields&... fields) {
    send(
        lane, type, [](Reply&) {}, fields...);
  }

  /// Sends the lane's waiting requests now, in one piece.
  void flush(LaneId lane);
  [[nodiscard]] bool idle() const { return free_slots_.size() == handlers_.size(); }

  /// Whether some lane can hold another open handle.
  [[nodiscard]] bool can_claim() const;
  /// Picks a lane for a handle that will move about `bytes`.
  Claim claim(std::uint64_t bytes);
  Claim claim_on(LaneId lane, std::uint64_t bytes);
  void release(const Claim& claim);

  /// Orders lanes by how soon new work would get through them.
  [[nodiscard]] std::pair<std::uint64_t, std::uint64_t> busyness(LaneId lane) const;
  [[nodiscard]] bool share_a_login(LaneId one, LaneId other) const {
    return lanes_[one].connection == lanes_[other].connection;
  }
  void add_load(LaneId lane, std::int64_t bytes);

  /// Calls `refill` for more requests whenever replies have come, or work on `input`. Ends when
  /// `refill` says that it is done and every request is answered.
  template <class T>
  Status run(Queue<T>& input, const std::function<bool()>& refill, const Cancel& cancel) {
    input.on_ready([mailbox = mailbox_] { mailbox->poke(); });
    Status status = run(refill, cancel);
    input.on_ready(nullptr);
    return status;
  }
  Status run(const std::function<bool()>& refill, const Cancel& cancel);
  Status finish(const Cancel& cancel) {
    return run([] { return true; }, cancel);
  }

  /// From any thread: has run() call `refill` soon.
  void wake() const { mailbox_->poke(); }

  /// After a cancel: gives what is in flight a moment to land.
  void wind_down();

private:
  static constexpr std::size_t kFlushSize = 128 * kKiB;

  struct LaneUse {
    std::string packets;
    std::uint64_t load = 0;
    int handles = 0;
  };

  /// Keeps the handler until its reply, and gives the id to ask under.
  std::uint32_t await(Handler handler);
  Status refresh_lanes();
  /// Sends what is waiting and handles what comes. Whether anything came.
  bool exchange();

  std::shared_ptr<Session> session_;
  std::shared_ptr<Mailbox> mailbox_ = std::make_shared<Mailbox>();
  Limits limits_;
  std::uint64_t window_;
  std::vector<LaneLink> lanes_;
  std::vector<LaneUse> uses_;
  std::vector<std::uint64_t> connection_loads_;
  std::optional<std::uint32_t> first_id_;
  /// By request id, counted from the first.
  std::vector<Handler> handlers_;
  std::vector<std::uint32_t> free_slots_;
  std::vector<Reply> replies_;
  LaneId last_claimed_ = 0;
  std::uint64_t streak_bytes_ = 0;
};

}  // namespace stage::sftp
