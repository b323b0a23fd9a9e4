#pragma once

#include <map>

#include "cluster/purge.hpp"

namespace stage::cluster {

struct Area {
  std::vector<std::string> paths;  ///< Patterns for its top folder.
  std::string limits;
  std::optional<PurgeRule> purge;
  bool never_purged = false;  ///< With neither this nor a rule, we do not know.
  std::string purge_list;
  bool confirmed = true;
};

/// What is known of one cluster. docs/sites.md describes its file.
struct Site {
  std::string title;
  std::vector<std::string> hosts;
  std::string marker;  ///< "VARIABLE=value", as set on its own machines.
  std::string quota_command;
  double quota_scale = 1;
  std::string scheduler;
  bool allows_cron = true;
  bool compute_internet = true;  ///< As far as we know.
  std::string policy;
  std::map<std::string, Area> areas;
  bool is_the_users = false;

  [[nodiscard]] const Area* area_of(const std::string& real_path) const;
};

using Sites = std::map<std::string, Site>;

/// Those built in, with what the user's NAME.toml files in `folder` change or add.
Result<Sites> load_sites(const std::string& folder);

/// By any of a machine's names. The user's profiles come first.
const Site* site_of(const Sites& sites, const std::vector<std::string>& names,
                    bool is_this_machine);

}  // namespace stage::cluster
