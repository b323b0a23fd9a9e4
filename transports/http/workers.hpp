#pragma once

#include <future>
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

/// Gives each item of the queue to `work`, on up to `most` threads. A failure of `work` is the
/// whole call's, and stops the others through the Cancel that they are given.
template <class T>
Status for_each_in(Queue<T>& queue, const Cancel& cancel,
                   const std::function<Status(T, const Cancel&)>& work,
                   std::size_t most = kWorkers) {
  Cancel stop(&cancel);
  std::mutex mutex;
  Status status;
  Queue<T> handed(most);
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
    if (++unfinished > workers.size() && workers.size() < most) workers.emplace_back(serve);
    handed.push(std::move(*item));
  }
  handed.close();
  for (std::thread& worker : workers) worker.join();
  return status && cancel.requested() ? cancelled_error() : status;
}

/// The same, while the caller goes on filling the queue. Its end requests `stop`, so that the
/// caller never waits for workers that have failed.
template <class T>
std::future<Status> start_for_each_in(Queue<T>& queue, Cancel& stop,
                                      std::function<Status(T, const Cancel&)> work,
                                      std::size_t most) {
  return std::async(std::launch::async, [&queue, &stop, work = std::move(work), most] {
    Status status = for_each_in(queue, stop, work, most);
    stop.request();
    return status;
  });
}

inline Status for_each_index(std::size_t count, const Cancel& cancel,
                             const std::function<Status(std::size_t, const Cancel&)>& work,
                             std::size_t most = kWorkers) {
  std::vector<std::size_t> indexes(count);
  std::iota(indexes.begin(), indexes.end(), 0);
  Queue<std::size_t> queue(std::move(indexes));
  return for_each_in(queue, cancel, work, most);
}

/// Does `work` for each of `items`, and gives the outcomes in their order.
template <class Item, class Work>
auto outcomes_of(const std::vector<Item>& items, const Cancel& cancel, const Work& work)
    -> Result<std::vector<decltype(work(items[0], cancel))>> {
  std::vector<decltype(work(items[0], cancel))> outcomes(items.size(), cancelled_error());
  STAGE_TRY(for_each_index(items.size(), cancel, [&](std::size_t index, const Cancel& stop) {
    outcomes[index] = work(items[index], stop);
    return run_failure_in(outcomes[index]);
  }));
  return outcomes;
}

/// Does `work` for each index, and tells `sink` of each outcome, from one thread at a time.
template <class Work, class Sink>
Status answer_each(std::size_t count, const Cancel& cancel, const Work& work, const Sink& sink,
                   std::size_t most = kWorkers) {
  std::mutex reporting;
  const auto answer = [&](std::size_t index, const Cancel& stop) -> Status {
    auto outcome = work(index, stop);
    STAGE_TRY(run_failure_in(outcome));
    const std::lock_guard lock(reporting);
    sink(index, std::move(outcome));
    return {};
  };
  return for_each_index(count, cancel, answer, most);
}

}  // namespace stage::http
