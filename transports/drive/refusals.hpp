#pragma once

#include "transports/http/client.hpp"

namespace stage::drive {

struct Refusal {
  enum class Remedy { none, retry, slow_down, new_token };

  Remedy remedy = Remedy::none;
  /// What to report if there is no remedy, or it does not help. `changed` stands for an id that
  /// is in use, and for a range past the end.
  Error error;
  /// It is worded as the daily cap is, and so is some passing throttling.
  bool may_be_the_cap = false;
};

/// What an exchange that did not succeed means, going by Drive's `reason`.
Refusal read_refusal(const http::Response& response);

}  // namespace stage::drive
