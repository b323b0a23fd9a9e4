#include "transports/channel.hpp"

#include "base/units.hpp"

namespace stage {

std::string Shell::launcher(bool as_login) {
  // Read whole first, as a start-up file may read stdin.
  return as_login
             ? R"(S=$(cat); command -v bash >/dev/null && exec bash -lc "$S"; exec sh -lc "$S")"
             : R"(S=$(cat); eval "$S")";
}

Error Shell::too_slow(Millis patience) {
  return {ErrorKind::failed,
          "no answer came within " + format_seconds(static_cast<double>(patience.count()) / 1000),
          "", Reason::timed_out};
}

}  // namespace stage
