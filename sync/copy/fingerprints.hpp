#pragma once

#include "base/digest.hpp"
#include "sync/copy/throttle.hpp"
#include "sync/events.hpp"
#include "sync/formats/glimpse.hpp"
#include "transports/transport.hpp"

namespace stage {

/// Reading a smaller file costs less than waiting for a second.
constexpr std::uint64_t kQuickToRead = kMiB;

struct FingerprintRequest {
  std::string path;
  Entry seen;
  bool follow_links = false;
  /// Wants a standard sum. That spares the reading if the host can take it.
  std::optional<Algorithm> algorithm;
  /// If set, it is given the whole content, and its answer is the Fingerprint's essence.
  std::optional<Digest> (*essence_of)(std::string_view) = nullptr;
};

struct Fingerprint {
  std::optional<Digest> digest;  ///< If the file was read.
  std::string sum;               ///< If it was asked for.
  std::optional<Digest> essence;
  Wholeness wholeness = Wholeness::unknown;
};

/// One answer for each request. A file that is no longer as it was seen fails as `changed`.
Result<std::vector<Result<Fingerprint>>> take_fingerprints(
    Transport& place, const std::vector<FingerprintRequest>& requests, Observer& observer,
    Throttle& throttle, const Cancel& cancel);

/// Waits until a further change to any of the noted files would show in its stamp.
class Settling {
public:
  void note(const Entry& entry);
  /// A copy whose stamp holds only the present second must be read back by the next run. For a
  /// large file it is cheaper to wait that second out.
  void note_for_whole_seconds(const Entry& entry);
  /// `listed` is when the last of them was listed.
  Status wait(Steady::time_point listed, const Cancel& cancel) const;

private:
  Millis after_listing_{0};
  Steady::time_point until_;
  Time now_ = wall_clock();
};

}  // namespace stage
