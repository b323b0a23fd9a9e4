#include "places/living_source.hpp"

#include <algorithm>

#include "base/own_folders.hpp"
#include "base/paths.hpp"
#include "base/spare_folder.hpp"
#include "sync/lists/lists.hpp"

namespace stage {

backup::FateRules fate_rules_for(const Config& config,
                                 const std::optional<cluster::PurgeRule>& purge) {
  backup::FateRules rules;
  if (purge) rules.young_for = purge->after;
  for (const std::string& pattern : config.checkpoints)
    rules.checkpoints.add(lists::checkpoint_rules(pattern));
  return rules;
}

Result<std::function<bool(std::string_view)>> own_folder_test(const State& state,
                                                              const Cancel& cancel) {
  STAGE_ASSIGN(const auto found,
               state.files.resolve(
                   {state_folder(), credentials_folder(), spare_folder_for(state.folder)}, cancel));
  std::vector<std::string> folders;
  for (const auto& folder : found) {
    if (folder) folders.push_back(folder->path);
  }
  return {[folders](std::string_view path) {
    return path.ends_with("/.local/state/stage") || path.ends_with("/.config/stage/credentials") ||
           std::ranges::any_of(folders,
                               [path](const std::string& own) { return is_within(path, own); });
  }};
}

}  // namespace stage
