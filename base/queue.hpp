#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <limits>
#include <mutex>
#include <optional>
#include <vector>

#include "base/cancel.hpp"

namespace stage {

/// Joins two stages. Producers wait while the items' weights add up to the capacity.
template <class T>
class Queue {
public:
  explicit Queue(std::size_t capacity = std::numeric_limits<std::size_t>::max())
      : capacity_(capacity) {}

  /// A queue that holds `items` and is closed.
  explicit Queue(std::vector<T> items) : Queue() {
    for (T& item : items) items_.push_back({std::move(item), 0});
    closed_ = true;
  }

  /// False if the queue is closed, in which case the item is dropped.
  bool push(T item, std::size_t weight = 1) {
    std::unique_lock lock(mutex_);
    if (weight_ >= capacity_) room_.wait(lock, [&] { return closed_ || weight_ <= capacity_ / 2; });
    return insert(items_.end(), {std::move(item), weight}, lock);
  }

  /// Ahead of all others. It never waits, so the consumer itself may call it.
  bool push_first(T item) {
    std::unique_lock lock(mutex_);
    return insert(items_.begin(), {std::move(item), 0}, lock);
  }

  /// Ends the stream. What is queued can still be taken.
  void close() {
    const std::lock_guard lock(mutex_);
    closed_ = true;
    if (on_ready_) on_ready_();
    ready_.notify_all();
    room_.notify_all();
  }

  /// Waits for an item. Empty at the end of the stream, when cancelled, or past the deadline.
  std::optional<T> pop(const Cancel& cancel,
                       Steady::time_point deadline = Steady::time_point::max()) {
    std::unique_lock lock(mutex_);
    while (items_.empty() && !closed_ && !cancel.requested() && Steady::now() < deadline) {
      ready_.wait_for(lock, kCancelPoll);
    }
    return cancel.requested() ? std::nullopt : take();
  }

  std::optional<T> try_pop() {
    const std::lock_guard lock(mutex_);
    return take();
  }

  [[nodiscard]] bool drained() const {
    const std::lock_guard lock(mutex_);
    return closed_ && items_.empty();
  }

  /// For a consumer that waits on other things too: `wake` is called, under the queue's lock,
  /// when the queue stops being empty and when it is closed.
  void on_ready(std::function<void()> wake) {
    const std::lock_guard lock(mutex_);
    on_ready_ = std::move(wake);
  }

private:
  struct Weighed {
    T item;
    std::size_t weight;
  };

  bool insert(typename std::deque<Weighed>::iterator place, Weighed next,
              std::unique_lock<std::mutex>& lock) {
    if (closed_) return false;
    weight_ += next.weight;
    items_.insert(place, std::move(next));
    if (items_.size() == 1 && on_ready_) on_ready_();
    lock.unlock();
    ready_.notify_one();
    return true;
  }

  std::optional<T> take() {
    if (items_.empty()) return std::nullopt;
    std::optional<T> item(std::move(items_.front().item));
    weight_ -= items_.front().weight;
    items_.pop_front();
    // Producers sleep until half is free, so that they wake for a batch and not for each item.
    if (weight_ <= capacity_ / 2) room_.notify_all();
    return item;
  }

  const std::size_t capacity_;
  mutable std::mutex mutex_;
  std::condition_variable ready_;
  std::condition_variable room_;
  std::deque<Weighed> items_;
  std::size_t weight_ = 0;
  bool closed_ = false;
  std::function<void()> on_ready_;
};

}  // namespace stage
