#include "transports/local/slow_disk.hpp"

#include <condition_variable>

#include "transports/local/posix.hpp"

namespace stage::local {
namespace {

constexpr std::size_t kCallsTimed = 4;
/// A local disk takes a few microseconds.
constexpr std::chrono::microseconds kSlowCall{100};

/// Holds one of the places for a call.
class CallPlace {
public:
  CallPlace() {
    std::unique_lock lock(places().mutex);
    places().freed.wait(lock, [] { return places().taken < kCallsInFlight; });
    ++places().taken;
  }
  CallPlace(const CallPlace&) = delete;
  ~CallPlace() {
    const std::lock_guard lock(places().mutex);
    --places().taken;
    places().freed.notify_one();
  }

private:
  struct Places {
    std::mutex mutex;
    std::condition_variable freed;
    std::size_t taken = 0;
  };
  static Places& places() {
    static Places all;
    return all;
  }
};

}  // namespace

void call_for_each(std::size_t count, const std::function<void(std::size_t)>& call,
                   const Cancel& cancel) {
  std::atomic<std::size_t> next = 0;
  const auto work = [&] {
    const CallPlace place;
    for (std::size_t index = next++; index < count && !cancel.requested(); index = next++)
      call(index);
  };
  bool is_slow = count > 2 * kCallsTimed;
  for (const CallPlace place; is_slow && next < kCallsTimed;) {
    const auto start = Steady::now();
    call(next++);
    is_slow = Steady::now() - start > kSlowCall;
  }
  (void)run_workers(work, cancel, is_slow ? kCallsInFlight : 1);
}

}  // namespace stage::local
