#include "sync/reconnect.hpp"

#include "base/backoff.hpp"

namespace stage {
namespace {

constexpr Backoff kReconnectDelays{.first = 250ms, .longest = 30s};
/// With the delays doubling, this many failures in a row span about a minute.
constexpr int kMostFailures = 8;
/// A link that held for this long starts the count again.
constexpr Millis kSteadyLink{60'000};

Status reconnect_all(const std::vector<Transport*>& places, const Cancel& cancel) {
  for (Transport* place : places) STAGE_TRY(place->reconnect(cancel));
  return {};
}

}  // namespace

Status with_reconnects(const std::vector<Transport*>& places, Observer& observer,
                       const Cancel& cancel, const std::function<Status()>& attempt) {
  for (int failures = 0;;) {
    const auto start = Steady::now();
    Status status = attempt();
    if (!status.is(ErrorKind::disconnected)) return status;
    if (Steady::now() - start > kSteadyLink) failures = 0;
    const Error lost = status.error();
    do {
      if (failures == kMostFailures) {
        return Error{ErrorKind::disconnected, status.error().message,
                     "rerun to continue where this run stopped"};
      }
      const Millis delay = kReconnectDelays.delay(failures++);
      observer.on_link_lost(status.error(), delay);
      if (!cancel.sleep_until(Steady::now() + delay)) return cancelled_error();
      status = reconnect_all(places, cancel);
    } while (lost_the_link(status));
    if (status.is(ErrorKind::login))
      return Error{ErrorKind::login, lost.message + ", and " + status.error().message,
                   status.error().hint, status.error().reason};
    STAGE_TRY(status);
  }
}

}  // namespace stage
