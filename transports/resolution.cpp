#include "transports/resolution.hpp"

#include "base/paths.hpp"
#include "base/text.hpp"

namespace stage {

std::vector<std::string> path_prefixes(std::string_view path) {
  std::vector<std::string> prefixes;
  std::string prefix = tidy_path(path);
  for (; !prefix.empty() && prefix != "/"; prefix = parent_of(prefixes.back())) {
    prefixes.push_back(prefix);
  }
  prefixes.push_back(prefix.empty() ? "." : prefix);
  return prefixes;
}

Result<Resolved> resolve_from(const std::vector<std::string>& prefixes,
                              const std::vector<PrefixAnswer>& answers) {
  std::size_t found = 0;
  while (found + 1 < answers.size() && answers[found].is(ErrorKind::not_found)) ++found;
  STAGE_ASSIGN(Entry deepest, answers[found]);

  Resolved resolved{.path = deepest.target};
  if (found == 0) {
    resolved.ancestor = parent_of(resolved.path);
    // If the name is a link, its parent as typed is not the parent of its real path.
    if (answers.size() > 1 && answers[1] && answers[1]->target == resolved.ancestor) {
      resolved.ancestor_entry = *answers[1];
    }
    deepest.name = name_of(resolved.path);
    deepest.target.clear();
    resolved.entry = std::move(deepest);
    return resolved;
  }
  if (deepest.kind != Kind::folder) {
    return Error{ErrorKind::usage, printable(prefixes[found]) + " is not a folder"};
  }
  resolved.ancestor = deepest.target;
  resolved.ancestor_entry = std::move(deepest);
  while (found-- > 0) {
    const std::string_view name = name_of(prefixes[found]);
    if (!is_plain_name(name)) return answers[found].error();
    resolved.path = join_path(resolved.path, name);
  }
  return resolved;
}

}  // namespace stage
