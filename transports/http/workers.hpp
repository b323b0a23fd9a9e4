#pragma once

#include <numeric>

#include "base/queue.hpp"
#include "base/result.hpp"

namespace stage::http {

/// A request spends nearly all of its time waiting, so this many of a call's are under way at once.
constexpr std::size_t kWorkers = 32;

/// The failure, if it is the whole run's and not one item's.
template <class T>
Status run_failure_in(const Result<T>& result) {
  return ends_the_run(result) ? result.error() : Status{};
}

/// Gives each item of the queue to `work`, on up to kWorkers threads. A failure of `work` is the
/// whole call's, and stops the others through the Cancel that they are given.
template <class T>
Status for_each_in(Queue<T>& queue, const Cancel& cancel,
                   const std::function<Status(T, const Cancel&)>& work) {
  Cancel stop(&cancel);
  std::mutex mutex;
  Status status;
  Queue<T> handed(kWorkers);
  std::atomic<std::size_t> unfinished = 0;
  std::vector<std::thread> workers;
  const auto serve = [&] {
    for (; auto item = handed.pop(stop); --unfinished) {
      if (const Status done = work(std::move(*item), stop); !done) {
        const std::lock_guard lock(mutex);
        status = first_cause(status, done);
        stop.request();
      }
    }
    handed.close();
  };
  while (auto item = queue.pop(stop)) {
    if (++unfinished > workers.size() && workers.size() < kWorkers) workers.emplace_back(serve);
    handed.push(std::move(*item));
  }
  handed.close();
  for (std::thread& worker : workers) worker.join();
  return status && cancel.requested() ? cancelled_error() : status;
}

inline Status for_each_index(std::size_t count, const Cancel& cancel,
                             const std::function<Status(std::size_t, const Cancel&)>& work) {
  std::vector<std::size_t> indexes(count);
  std::iota(indexes.begin(), indexes.end(), 0);
  Queue<std::size_t> queue(std::move(indexes));
  return for_each_in(queue, cancel, work);
}

}  // namespace stage::http
