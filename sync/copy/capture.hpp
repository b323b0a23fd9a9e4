#pragma once

#include "base/records.hpp"
#include "sync/state/record.hpp"

// A database in use changes faster than it can be sent. So it is read at the source's full speed
// into a temporary file, together with its side files, until one reading is shown to be of one
// moment.

namespace stage {

/// A larger database has to stand still while it is sent.
constexpr std::uint64_t kLargestCapture = 2 * kGiB;

struct Captured {
  Entry entry;
  Digest digest;
  Spool<std::string> pieces;
};

/// By suffix, the files that there were. The database's own is "".
using Capture = ByName<std::shared_ptr<const Captured>>;

struct CaptureRequest {
  std::string path;
  bool follow_links = false;
  /// The caller has this version of the database. If it still is that, it is left out.
  std::optional<Stamp> held;
  /// The side files that the caller can take. A moment at which there is another log will not do.
  std::set<std::string_view> suffixes;
};

/// Fails as `changed` if the database never rests for long enough.
Result<Capture> capture_database(Transport& source, const CaptureRequest& request,
                                 const Cancel& cancel);

/// By its first bytes. False if they cannot be read.
bool is_a_database(Transport& place, const std::string& path, const Cancel& cancel);

}  // namespace stage
