#pragma once

#include "cluster/site_folder.hpp"

namespace stage::cluster {

/// What the user says of the purge, as it was typed. It outranks the site's profile.
struct GivenRule {
  std::optional<std::string> after;
  std::optional<std::string> by;
};

/// When the purge will take the files of one folder.
struct Forecast {
  std::optional<PurgeRule> rule;
  /// What the site's own list names, relative to the folder.
  std::set<std::string, std::less<>> listed;
  bool never_purged = false;
  std::vector<std::string> notes;
  std::int64_t now = wall_clock().seconds;

  /// Empty if it is not taken within `period` seconds.
  [[nodiscard]] std::optional<std::int64_t> due_within(std::string_view path, const Entry& file,
                                                       std::int64_t period) const;
};

/// Whether it is an error if no purge rule is known or given.
enum class Rule { optional, required };

Result<Forecast> forecast_for(const SiteFolder& folder, const GivenRule& given, Rule need,
                              const Cancel& cancel);

}  // namespace stage::cluster
