#include "sync/scan/git_scope.hpp"

#include <filesystem>

#include "base/machine.hpp"
#include "base/paths.hpp"
#include "base/text.hpp"
#include "sync/copy/whole_files.hpp"
#include "sync/formats/git.hpp"

namespace stage {
namespace {

constexpr std::string_view kGitFolder = ".git";

/// Empty if there is no such file.
Result<std::string> read_gits_file(Transport& place, const std::string& path,
                                   const Cancel& cancel) {
  auto text = read_whole(place, path, git::kLargestRead, cancel);
  if (text.is(ErrorKind::not_found)) return std::string();
  return text || ends_the_run(text) ? text : text.error().within(printable(path));
}

/// `path` is written in a file of `folder`, and may be relative to it.
std::string meant_from(const std::string& folder, std::string_view path) {
  return (std::filesystem::path(folder) / trimmed(path)).lexically_normal().string();
}

}  // namespace

struct GitScope::Repository {
  /// With the folders above them.
  std::set<std::string, std::less<>> tracked;
  bool ignores_case = false;

  [[nodiscard]] std::string as_compared(std::string_view text) const {
    return ignores_case ? lowercase(text) : std::string(text);
  }
};

struct GitScope::RuleFile {
  std::string folder;
  std::string shown;
  IgnoreRules rules;
};

Status GitScope::add_rules(Transport& place, const std::string& path, const std::string& shown,
                           const Cancel& cancel) {
  STAGE_ASSIGN(const std::string text, read_gits_file(place, path, cancel));
  ++files_read_;
  if (text.empty()) return {};
  rules_.push_back(std::make_shared<RuleFile>(
      RuleFile{path_, shown, IgnoreRules::parse_as_git(repository_->as_compared(text))}));
  return {};
}

Status GitScope::open_repository(Transport& place, const std::string& top, const Cancel& cancel) {
  // In a submodule or a worktree, .git is a file that names the folder.
  std::string own = join_path(top, kGitFolder);
  const auto pointer = read_start(place, own, 4 * kKiB, cancel);
  if (ends_the_run(pointer)) return pointer.error();
  if (pointer && pointer->starts_with("gitdir:")) own = meant_from(top, pointer->substr(7));
  STAGE_ASSIGN(const std::string common,
               read_gits_file(place, join_path(own, "commondir"), cancel));
  const std::string shared = common.empty() ? own : meant_from(own, common);

  const bool is_here = place.capabilities().local;
  STAGE_ASSIGN(const auto login, place.resolve({"."}, cancel));
  const std::string home = is_here || !login[0] ? home_folder() : login[0]->path;
  const std::string settings =
      join_path(is_here ? xdg_folder("XDG_CONFIG_HOME", ".config") : home + "/.config", "git");
  git::IgnoreSettings config{.excludes_file = settings + "/ignore"};
  for (const std::string& file :
       {settings + "/config", home + "/.gitconfig", join_path(shared, "config")}) {
    STAGE_ASSIGN(const std::string text, read_gits_file(place, file, cancel));
    config.read(text);
  }

  Repository repository{.ignores_case = config.ignores_case};
  STAGE_ASSIGN(const std::string index, read_gits_file(place, join_path(own, git::kIndex), cancel));
  const auto paths = index.empty() ? std::vector<std::string>() : git::paths_in_index(index);
  if (!paths)
    return Error{ErrorKind::failed, "git's index in " + printable(own) + " cannot be read",
                 "if it is split, run git update-index --no-split-index"};
  for (const std::string& path : *paths) {
    for (std::string_view name = path;
         repository.tracked.insert(repository.as_compared(name)).second;)
      name = parent_of(name);
  }
  repository_ = std::make_shared<Repository>(std::move(repository));
  path_.clear();
  rules_.clear();
  all_ignored_by_.clear();
  const std::string& global = config.excludes_file;
  if (!global.empty())
    STAGE_TRY(add_rules(
        place, global.starts_with("~/") ? home + global.substr(1) : meant_from(top, global),
        "git's global excludes", cancel));
  return add_rules(place, join_path(shared, "info/exclude"), ".git/info/exclude", cancel);
}

Status GitScope::read_above(Transport& place, const std::string& folder, const Cancel& cancel) {
  std::vector<std::string> above;
  std::vector<Change> looks;
  for (std::string_view next = folder; parent_of(next) != next;) {
    next = parent_of(next);
    looks.push_back(Change::inspect(join_path(above.emplace_back(next), kGitFolder)));
  }
  std::size_t nearest = above.size();
  const auto looked = [&nearest](std::size_t index, const Result<Outcome>& found) {
    if (found) nearest = std::min(nearest, index);
  };
  STAGE_TRY(place.apply(looks, looked, cancel));
  if (nearest == above.size()) return {};
  STAGE_TRY(open_repository(place, above[nearest], cancel));
  for (std::size_t i = nearest + 1; i-- > 0;) {
    STAGE_TRY(add_rules(place, join_path(above[i], kGitIgnoreFile),
                        join_path(path_, kGitIgnoreFile), cancel));
    *this = enter(name_of(i == 0 ? folder : above[i - 1]), /*is_forced=*/false);
  }
  return {};
}

Status GitScope::read(Transport& place, const std::string& folder, const Listing& listing,
                      const Cancel& cancel) {
  if (!repository_) repository_ = std::make_shared<Repository>();
  const bool is_the_root = !std::exchange(has_looked_above_, true);
  if (find_entry(listing, kGitFolder) != nullptr) {
    STAGE_TRY(open_repository(place, folder, cancel));
  } else if (is_the_root) {
    STAGE_TRY(read_above(place, folder, cancel));
  }
  // Git does not follow a link there.
  const Entry* file = find_entry(listing, kGitIgnoreFile);
  if (file == nullptr || file->kind != Kind::file) return {};
  return add_rules(place, join_path(folder, kGitIgnoreFile), join_path(path_, kGitIgnoreFile),
                   cancel);
}

std::string GitScope::rule_against(const std::string& path, bool is_folder) const {
  if (!all_ignored_by_.empty()) return all_ignored_by_;
  for (auto file = rules_.rbegin(); file != rules_.rend(); ++file) {
    const std::size_t skipped = (*file)->folder.empty() ? 0 : (*file)->folder.size() + 1;
    const auto* rule = (*file)->rules.rule_for(std::string_view(path).substr(skipped), is_folder);
    if (rule == nullptr) continue;
    return rule->excludes ? printable(rule->pattern.text()) + " in " + printable((*file)->shown)
                          : "";
  }
  return "";
}

std::string GitScope::reason_to_ignore(std::string_view name, bool is_folder) const {
  if (name == kGitFolder) return "--gitignore, as git's own";
  if (!repository_) return "";
  const std::string path = repository_->as_compared(join_path(path_, name));
  return repository_->tracked.contains(path) ? "" : rule_against(path, is_folder);
}

GitScope GitScope::enter(std::string_view name, bool is_forced) const {
  GitScope inner = *this;
  inner.path_ = join_path(path_, name);
  if (repository_)
    inner.all_ignored_by_ =
        is_forced ? "" : rule_against(repository_->as_compared(inner.path_), true);
  return inner;
}

}  // namespace stage
