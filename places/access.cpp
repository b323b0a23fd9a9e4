#include "places/access.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/own_folders.hpp"
#include "base/paths.hpp"
#include "base/text.hpp"

namespace stage {

Status Access::read_settings(const std::optional<std::string>& file) {
  STAGE_ASSIGN(config, load_config(file));
  STAGE_ASSIGN(sites, cluster::Sites::load(join_path(config_folder(), "sites")));
  const std::set<std::string> known = sites.names();
  std::vector<std::string> named{config.site};
  for (const auto& [alias, host] : config.hosts) named.push_back(host.site);
  for (const std::string& name : named) {
    if (!name.empty() && !known.contains(name))
      return usage_error(
          "the configuration names the site " + printable(name) + ", which has no profile",
          fmt::format("there are {}", fmt::join(known, ", ")));
  }
  return {};
}

}  // namespace stage
