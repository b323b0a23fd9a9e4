#pragma once

#include "cli/commands/backup_place.hpp"
#include "cli/machines.hpp"

namespace stage::cli {

/// The flags that say when files expire.
struct PurgeFlags {
  std::optional<std::string> after;
  std::optional<std::string> by;

  std::vector<Flag> flags();
};

/// When the purge will take the files of one folder.
struct Forecast {
  std::optional<cluster::PurgeRule> rule;
  /// What the site's own list names, relative to the folder.
  std::set<std::string, std::less<>> listed;
  bool never_purged = false;
  std::vector<std::string> notes;
  std::int64_t now = wall_clock().seconds;

  /// Empty if it is not taken within `period` seconds.
  [[nodiscard]] std::optional<std::int64_t> due_within(std::string_view path, const Entry& file,
                                                       std::int64_t period) const;
};

/// Whether its site's profile says so.
bool is_purged(const OpenFolder& folder, const Context& context);

/// With `required`, a folder for which no rule is known or given is an error.
Result<Forecast> forecast_for(const OpenFolder& folder, const PurgeFlags& flags, bool required,
                              Context& context);

}  // namespace stage::cli
