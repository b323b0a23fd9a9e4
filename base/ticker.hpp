#pragma once

#include <condition_variable>
#include <functional>
#include <mutex>
#include <thread>

#include "base/clock.hpp"

namespace stage {

/// Calls `tick` on its own thread at every interval, until it is destroyed.
class Ticker {
public:
  Ticker(Millis interval, std::function<void()> tick)
      : thread_([this, interval, tick = std::move(tick)] {
          while (wait(interval)) tick();
        }) {}

  ~Ticker() {
    {
      const std::lock_guard lock(mutex_);
      stopped_ = true;
    }
    stop_.notify_one();
    thread_.join();
  }

private:
  bool wait(Millis interval) {
    std::unique_lock lock(mutex_);
    return !stop_.wait_for(lock, interval, [this] { return stopped_; });
  }

  std::mutex mutex_;
  std::condition_variable stop_;
  bool stopped_ = false;
  std::thread thread_;
};

}  // namespace stage
