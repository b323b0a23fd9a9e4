#pragma once

#include <condition_variable>
#include <mutex>

#include "base/cancel.hpp"

namespace stage::http {

/// A stock that threads share, such as bytes of memory or connections.
class Room {
public:
  explicit Room(std::uint64_t size) : free_(size) {}

  /// False if there is not that much, or if the wait was cancelled.
  bool take(std::uint64_t size, bool wait, const Cancel& cancel) {
    std::unique_lock lock(mutex_);
    while (free_ < size && wait && !cancel.requested()) freed_.wait_for(lock, kCancelPoll);
    if (free_ < size) return false;
    free_ -= size;
    return true;
  }

  void give_back(std::uint64_t size) {
    const std::lock_guard lock(mutex_);
    free_ += size;
    size == 1 ? freed_.notify_one() : freed_.notify_all();
  }

private:
  std::mutex mutex_;
  std::condition_variable freed_;
  std::uint64_t free_;
};

}  // namespace stage::http
