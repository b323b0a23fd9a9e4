#include "exec/out/checkpoint_finder.hpp"

#include <sys/stat.h>

#include <filesystem>

#include "base/paths.hpp"
#include "base/platform/file_times.hpp"
#include "base/text.hpp"
#include "sync/fates/series.hpp"
#include "sync/lists/lists.hpp"

namespace stage::exec {

bool is_saved_state(std::string_view path, Kind kind, const backup::FateRules& rules) {
  if (kind != Kind::file && kind != Kind::folder) return false;
  for (const std::string_view ending : {".tmp", ".temp", ".part"}) {
    if (path.ends_with(ending)) path.remove_suffix(ending.size());
  }
  const std::string lower = lowercase(path);
  if (const auto by_the_user = rules.checkpoints.excludes(lower, kind == Kind::folder))
    return *by_the_user;
  return (kind == Kind::file && lists::weights().excludes(lower, false) == true) ||
         backup::is_a_checkpoint({std::string(path), kind}, rules);
}

std::optional<backup::Item> saved_state_around(std::string_view file,
                                               const backup::FateRules& rules) {
  std::optional<backup::Item> found;
  for (Kind kind = Kind::file; !file.empty(); file = parent_of(file), kind = Kind::folder) {
    if (is_saved_state(file, kind, rules)) found = {std::string(file), kind};
  }
  return found;
}

CheckpointFinder::Folder CheckpointFinder::list(const std::string& path) const {
  Folder folder;
  std::error_code failure;
  for (std::filesystem::directory_iterator next(join_path(root_, path), failure);
       next != std::filesystem::directory_iterator(); next.increment(failure)) {
    if (next->is_symlink(failure)) continue;
    std::string below = join_path(path, name_of(next->path().native()));
    const Kind kind = next->is_directory(failure)      ? Kind::folder
                      : next->is_regular_file(failure) ? Kind::file
                                                       : Kind::special;
    if (is_saved_state(below, kind, rules_)) {
      folder.checkpoints.emplace_back(std::move(below), kind);
    } else if (kind == Kind::folder && below != kAsideFolder) {
      folder.folders.push_back(std::move(below));
    }
  }
  return folder;
}

std::vector<std::pair<std::string, Kind>> CheckpointFinder::find() {
  constexpr std::int64_t kCoarsestClock = 2;
  std::vector<std::pair<std::string, Kind>> found;
  ByName<Folder> seen;
  const std::int64_t now = wall_clock().seconds;
  for (std::vector<std::string> waiting{""}; !waiting.empty();) {
    const std::string path = std::move(waiting.back());
    waiting.pop_back();
    struct stat status {};
    if (::stat(join_path(root_, path).c_str(), &status) != 0) continue;
    const Time time = ctime_of(status);
    auto before = known_.extract(path);
    Folder& folder = seen[path] =
        before && before.mapped().time == time ? std::move(before.mapped()) : list(path);
    if (std::abs(now - time.seconds) > kCoarsestClock) folder.time = time;
    waiting.insert(waiting.end(), folder.folders.begin(), folder.folders.end());
    found.insert(found.end(), folder.checkpoints.begin(), folder.checkpoints.end());
  }
  known_ = std::move(seen);
  return found;
}

}  // namespace stage::exec
