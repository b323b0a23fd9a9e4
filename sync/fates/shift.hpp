#pragma once

#include "base/records.hpp"
#include "base/units.hpp"
#include "sync/scan/ignore.hpp"
#include "sync/store/version.hpp"

// What the rules for a name's fate go by. A backup holds its source against the last finished
// snapshot in this way, and a restore the folder that it fills.

namespace stage::backup {

/// One path, then and now.
struct Shift {
  /// With `gone_at` if it has gone, even if the name is in use again.
  std::optional<Version> before;
  /// Its digest is zero if that is not known.
  std::optional<Version> now;
  /// What is there now was there at some earlier time, and may just have been restored.
  bool returns = false;
  auto fields() { return std::tie(before, now, returns); }

  [[nodiscard]] const std::string& path() const { return (now ? *now : *before).path; }
  [[nodiscard]] bool went() const { return before && before->gone_at; }
  [[nodiscard]] bool is_new() const { return now && (!before || went()); }
};

/// A version that has gone, with its fate.
struct Departure {
  Version version;
  std::optional<std::string> moved_to;
  auto fields() { return std::tie(version, moved_to); }
};

struct FateRules {
  /// No purge takes a file whose mtime is more recent.
  std::int64_t young_for = 5 * kDay;
  /// Beside the built-in ones.
  IgnoreRules checkpoints;

  [[nodiscard]] bool was_young(const Version& gone) const {
    return gone.stamp.mtime.seconds > gone.gone_at.value_or(0) - young_for;
  }
};

}  // namespace stage::backup
