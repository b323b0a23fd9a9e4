#pragma once

#include "transports/s3/objects.hpp"
#include "transports/s3/open_uploads.hpp"

namespace stage::s3 {

/// What the calls of one transport share.
struct Store {
  /// Whether the server refuses a PUT that says If-None-Match. Some ignore that, and some reject
  /// it.
  enum class Conditions : std::uint8_t { untried, heeded, unheeded };

  Api& api;
  OpenUploads open_uploads;
  Objects objects{api};
  std::atomic<Conditions> conditions = Conditions::untried;
};

}  // namespace stage::s3
