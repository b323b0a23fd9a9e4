#include "sync/watch/saves.hpp"

#include <filesystem>

#include "base/paths.hpp"
#include "base/temporary_names.hpp"

namespace stage {
namespace {

/// An editor's save is several steps, which follow each other more closely than this.
constexpr Millis kLull{15};
constexpr Millis kLongestBurst{500};
constexpr Millis kOpenFileDelay{2'000};

}  // namespace

bool SaveWatcher::is_wanted(const FolderEvent& event) const {
  if (writer_of_temporary(event.name)) return false;
  const auto scope = scopes_.find(event.folder);
  return scope == scopes_.end() ||
         std::ranges::count(scope->second.names_of_rule_files(), event.name) > 0 ||
         !scope->second.ignores(event.name, event.is_folder);
}

void SaveWatcher::take(const std::string& path, Saves& saves) {
  saves.paths.insert(path);
  saves.reach_further |= name_of(path) == kIgnoreFile ||
                         (options_.filter.heeds_git && name_of(path) == kGitIgnoreFile) ||
                         options_.markers.excludes(name_of(path), false).value_or(false);
  being_written_.erase(path);
}

Saves SaveWatcher::wait(Steady::time_point deadline, const Cancel& cancel) {
  Saves saves;
  for (auto until = deadline; Steady::now() < until && !cancel.requested();) {
    for (const auto& [path, due] : being_written_) until = std::min(until, due);
    for (const FolderEvent& event : events_.wait(until, cancel)) {
      saves.reach_further |= event.what == FolderEvent::What::overflow;
      if (event.what == FolderEvent::What::overflow || !is_wanted(event)) continue;
      const std::string path = join_path(event.folder, event.name);
      if (event.what == FolderEvent::What::written) {
        being_written_.try_emplace(path, Steady::now() + kOpenFileDelay);
        continue;
      }
      take(path, saves);
      deadline = std::min(deadline, Steady::now() + kLongestBurst);
      until = std::min(deadline, Steady::now() + kLull);
    }
  }
  for (const auto& [path, due] : std::map(being_written_)) {
    if (due <= Steady::now()) take(path, saves);
  }
  return saves;
}

std::optional<Selection> selection_of(const Saves& saves, const std::string& root,
                                      const SyncOptions& options) {
  if (saves.reach_further || options.filter.selection || options.hard_links) return std::nullopt;
  Selection selection;
  for (const std::string& path : saves.paths) {
    std::error_code missing;
    const bool is_there = std::filesystem::exists(std::filesystem::symlink_status(path, missing));
    // The guard on deletions must see the whole.
    if (!is_there && options.rules.deletes()) return std::nullopt;
    if (is_there && (!is_within(path, root) || !selection.add("./" + path.substr(root.size()))))
      return std::nullopt;
  }
  return selection;
}

}  // namespace stage
