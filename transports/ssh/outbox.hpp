#pragma once

#include <unistd.h>

#include <array>
#include <atomic>
#include <deque>
#include <mutex>

#include "base/clock.hpp"
#include "base/files.hpp"

namespace stage::ssh {

/// Wakes a thread that waits in poll().
class Waker {
public:
  explicit Waker(std::pair<Fd, Fd> ends) : ends_(std::move(ends)) { set_nonblocking(fd()); }

  [[nodiscard]] int fd() const { return ends_.first.get(); }
  void wake() {
    if (!woken_.exchange(true)) (void)write_all(ends_.second.get(), "!");
  }
  [[nodiscard]] bool woken() const { return woken_; }
  /// Call before looking for work, so that work that comes later wakes the thread again.
  void rearm() { woken_ = false; }
  void drain() const {
    std::array<char, 64> bytes;
    while (::read(fd(), bytes.data(), bytes.size()) == static_cast<ssize_t>(bytes.size())) {
    }
  }

private:
  std::pair<Fd, Fd> ends_;
  std::atomic<bool> woken_ = false;
};

/// Bytes that any thread has queued for a channel, and that one thread writes out.
class Outbox {
public:
  void add(std::string bytes) {
    if (bytes.empty()) return;
    const std::lock_guard lock(mutex_);
    chunks_.push_back({std::move(bytes), Steady::now()});
  }
  void end() { ended_ = true; }

  struct Front {
    std::string_view bytes;  ///< Valid until consume(); empty if nothing waits.
    Steady::time_point queued;
  };

  [[nodiscard]] Front front() const {
    const std::lock_guard lock(mutex_);
    if (chunks_.empty()) return {};
    return {std::string_view(chunks_.front().bytes).substr(written_), chunks_.front().queued};
  }

  void consume(std::size_t count) {
    const std::lock_guard lock(mutex_);
    written_ += count;
    if (written_ < chunks_.front().bytes.size()) return;
    chunks_.pop_front();
    written_ = 0;
  }

  /// True once, when the input has ended and all of it is written.
  bool take_end() { return ended_ && front().bytes.empty() && ended_.exchange(false); }

private:
  struct Chunk {
    std::string bytes;
    Steady::time_point queued;
  };

  mutable std::mutex mutex_;
  std::deque<Chunk> chunks_;
  std::size_t written_ = 0;
  std::atomic<bool> ended_ = false;
};

constexpr std::size_t kKeptErrorOutput = 2048;

}  // namespace stage::ssh
