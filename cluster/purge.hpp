#pragma once

#include <set>

#include "transports/transport.hpp"

namespace stage::cluster {

/// "60d", "8w", "12h" or "60 days", in seconds.
Result<std::int64_t> parse_period(std::string_view text);

/// A file expires when all of the chosen times are `after` seconds old.
struct PurgeRule {
  std::int64_t after = 0;
  bool atime = false;
  bool mtime = false;
  bool ctime = false;
  /// The site's own hidden record of when the content was written, which no change of time moves.
  bool written = false;
  int day_of_month = 0;  ///< On which expired files are taken; 0 for any.

  Status add_time(std::string_view name);
  /// When it will be taken: `now` or later. Where ctime is not shown, the earliest that may be.
  [[nodiscard]] std::int64_t due(const Entry& file, std::int64_t now) const;
  [[nodiscard]] std::int64_t next_purge(std::int64_t from) const;
  /// Whether a copy that keeps its old modification time is old as soon as it arrives.
  [[nodiscard]] bool takes_old_copies() const { return mtime && !atime && !ctime; }
  [[nodiscard]] std::string described() const;
};

/// The paths in a site's list of files to be purged that may lie in a folder, relative to it.
/// `roots` are the ways to spell that folder.
std::set<std::string, std::less<>> listed_below(std::string_view list,
                                                const std::set<std::string>& roots);

}  // namespace stage::cluster
