#include "transports/http/retries.hpp"

#include "base/backoff.hpp"
#include "base/random.hpp"

namespace stage::http {

Millis jitter(Millis most) { return Millis(random_number() % (most.count() + 1)); }

bool Retries::wait(const Cancel& cancel) {
  constexpr int kFewestWaits = 4;
  if (waits_ == 0) first_failure_ = Steady::now();
  if (waits_ >= kFewestWaits && Steady::now() - first_failure_ >= 4 * timeout_) return false;
  const Millis first = timeout_ / 30;
  const Backoff backoff{.first = first, .longest = 32 * first};
  return cancel.sleep_until(Steady::now() + backoff.delay(waits_++) + jitter(first));
}

}  // namespace stage::http
