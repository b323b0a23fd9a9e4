#pragma once

#include <condition_variable>
#include <map>
#include <mutex>

#include "transports/sftp/wire.hpp"

namespace stage::sftp {

/// Where one call's replies gather, from every lane.
class Mailbox {
public:
  void deliver(std::vector<Reply>& replies);
  /// Ends a wait without a reply.
  void poke();
  /// Replaces `replies` with what has come, which may be nothing.
  void wait(Millis longest, std::vector<Reply>& replies);

private:
  std::mutex mutex_;
  std::condition_variable arrived_;
  std::vector<Reply> replies_;
  bool poked_ = false;
};

/// Gives each call a range of request ids, so that a reply finds its call by its id alone.
class ReplyRouter {
public:
  static constexpr std::uint32_t kIdsPerCall = 1U << 22;

  /// The first id of a free range, if there is one.
  std::optional<std::uint32_t> reserve_ids(std::shared_ptr<Mailbox> mailbox);
  /// Only when every request is answered. A cancelled call keeps its range for the late replies.
  void give_back(std::uint32_t first_id);
  /// False if a reply belongs to no call.
  bool deliver(std::vector<Reply>& replies);

  /// Poked whenever a lane becomes ready or ends.
  Mailbox lane_changes;

private:
  std::mutex mutex_;
  std::map<std::uint32_t, std::shared_ptr<Mailbox>> rented_;
};

}  // namespace stage::sftp
