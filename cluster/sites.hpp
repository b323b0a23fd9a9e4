#pragma once

#include <map>
#include <memory>
#include <mutex>

#include "cluster/purge.hpp"
#include "cluster/tape.hpp"

namespace stage::cluster {

/// A part of a site with rules of its own, such as home or scratch.
struct Area {
  std::vector<std::string> paths;  ///< Patterns for its top folder.
  std::string limits;
  std::optional<PurgeRule> purge;
  bool never_purged = false;  ///< With neither this nor a rule, we do not know.
  std::string purge_list;
  bool confirmed = true;
  std::optional<Tape> tape;
};

/// What is known of one cluster. docs/sites.md describes its file.
struct Site {
  std::string title;
  std::vector<std::string> hosts;
  std::string marker;  ///< "VARIABLE=value", as set on its own machines.
  std::string quota_command;
  double quota_scale = 1;
  std::string scheduler;
  std::string node_disk;  ///< The variable that names a job's folder on its node's disk.
  bool allows_cron = true;
  bool compute_internet = true;  ///< As far as we know.
  bool compute_submits = true;
  bool compute_writes_home = true;
  bool slurm_memory = true;  ///< Whether a job may ask for some.
  std::string sbatch_advice;
  std::string policy;
  std::map<std::string, Area> areas;
  bool is_the_users = false;

  [[nodiscard]] const Area* area_of(const std::string& real_path) const;
};

/// The profiles that are built in, with what the user's own files change or add. A built-in one is
/// parsed only once a profile is asked for. Safe from any thread.
class Sites {
public:
  /// Reads the NAME.toml files in `folder`. Fails as `usage` if one is wrong.
  static Result<Sites> load(const std::string& folder);

  [[nodiscard]] std::set<std::string> names() const;
  [[nodiscard]] const std::map<std::string, Site>& all() const;

  // Both are null if no profile matches, and prefer one of the user's.
  /// By any of a machine's names.
  [[nodiscard]] const Site* of_host(const std::vector<std::string>& host_names) const;
  /// By its name, or by a site's marker among our variables.
  [[nodiscard]] const Site* of_this_machine() const;

private:
  struct Profiles {
    std::set<std::string> names;
    std::map<std::string, Site> parsed;
    std::once_flag completed;
  };
  std::shared_ptr<Profiles> profiles_ = std::make_shared<Profiles>();
};

/// As it is built in. Fails as `not_found` if it is not.
Result<Site> built_in_site(const std::string& name);

}  // namespace stage::cluster
