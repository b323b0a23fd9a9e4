#include "transports/sftp/mailbox.hpp"

#include <algorithm>

namespace stage::sftp {

void Mailbox::deliver(std::vector<Reply>& replies) {
  {
    const std::lock_guard lock(mutex_);
    std::move(replies.begin(), replies.end(), std::back_inserter(replies_));
  }
  replies.clear();
  arrived_.notify_one();
}

void Mailbox::poke() {
  {
    const std::lock_guard lock(mutex_);
    poked_ = true;
  }
  arrived_.notify_one();
}

void Mailbox::wait(Millis longest, std::vector<Reply>& replies) {
  replies.clear();
  std::unique_lock lock(mutex_);
  arrived_.wait_for(lock, longest, [this] { return poked_ || !replies_.empty(); });
  poked_ = false;
  replies.swap(replies_);
}

std::optional<std::uint32_t> ReplyRouter::reserve_ids(std::shared_ptr<Mailbox> mailbox) {
  const std::lock_guard lock(mutex_);
  std::uint32_t first_id = 0;
  while (rented_.contains(first_id)) {
    first_id += kIdsPerCall;
    if (first_id == 0) return std::nullopt;
  }
  rented_.emplace(first_id, std::move(mailbox));
  return first_id;
}

void ReplyRouter::give_back(std::uint32_t first_id) {
  const std::lock_guard lock(mutex_);
  rented_.erase(first_id);
}

bool ReplyRouter::deliver(std::vector<Reply>& replies) {
  const auto call_of = [](const Reply& reply) { return reply.id() / kIdsPerCall * kIdsPerCall; };
  while (!replies.empty()) {
    const std::uint32_t call = call_of(replies.front());
    std::unique_lock lock(mutex_);
    const auto found = rented_.find(call);
    if (found == rented_.end()) return false;
    const std::shared_ptr<Mailbox> mailbox = found->second;
    lock.unlock();

    const auto others = std::find_if(replies.begin(), replies.end(),
                                     [&](const Reply& reply) { return call_of(reply) != call; });
    std::vector<Reply> rest(std::make_move_iterator(others),
                            std::make_move_iterator(replies.end()));
    replies.erase(others, replies.end());
    mailbox->deliver(replies);
    if (!rest.empty()) replies = std::move(rest);
  }
  return true;
}

}  // namespace stage::sftp
