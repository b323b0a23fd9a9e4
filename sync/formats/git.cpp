#include "sync/formats/git.hpp"

#include <algorithm>

#include "base/paths.hpp"
#include "base/text.hpp"

namespace stage::git {
namespace {

/// They are there only while a command, a merge, a rebase or a bisection is under way.
constexpr std::array<std::string_view, 13> kPassingStarts{
    "MERGE_",      "AUTO_MERGE", "SQUASH_MSG",    "CHERRY_PICK_HEAD", "REVERT_HEAD",
    "REBASE_HEAD", "BISECT_",    "rebase-merge",  "rebase-apply",     "sequencer",
    "refs/bisect", "gc.pid",     "refs/rewritten"};

bool is_passing(std::string_view inner_path) {
  const auto starts_with = [&](std::string_view start) { return inner_path.starts_with(start); };
  return inner_path.ends_with(".lock") || std::ranges::any_of(kPassingStarts, starts_with);
}

bool is_repository(std::string_view folder, const std::function<bool(const std::string&)>& exists) {
  return name_of(folder) == ".git" ||
         (exists(join_path(folder, "HEAD")) &&
          (exists(join_path(folder, "objects")) || exists(join_path(folder, "commondir"))));
}

}  // namespace

std::optional<Part> part_at(std::string_view path,
                            const std::function<bool(const std::string&)>& exists) {
  for (std::string_view folder = path; !folder.empty();) {
    folder = parent_of(folder);
    const std::string_view inner = path.substr(folder.empty() ? 0 : folder.size() + 1);
    const bool passing = is_passing(inner);
    if ((passing || inner.starts_with("refs/")) && is_repository(folder, exists))
      return Part{folder, passing ? std::nullopt : std::optional(inner)};
  }
  return std::nullopt;
}

std::map<std::string, std::string, std::less<>> parse_packed_refs(std::string_view text) {
  std::map<std::string, std::string, std::less<>> refs;
  for (const std::string_view line : split(text, '\n')) {
    const std::size_t space = line.find(' ');
    if (space == std::string_view::npos || line.starts_with('#')) continue;
    refs.emplace(line.substr(space + 1), std::string(line.substr(0, space)) + '\n');
  }
  return refs;
}

}  // namespace stage::git
