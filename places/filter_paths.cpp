#include "places/filter_paths.hpp"

#include "base/machine.hpp"
#include "base/paths.hpp"
#include "base/text.hpp"

namespace stage {
namespace {

std::string_view without_lead(std::string_view path) {
  for (;;) {
    const std::string_view first = path.substr(0, path.find('/'));
    if (first.size() == path.size() ||
        !(first.empty() || is_among(first, ". .. ~ $HOME $PWD ${HOME} ${PWD}")))
      return path;
    path.remove_prefix(first.size() + 1);
  }
}

/// "/data" for "proj/data", if the folder's path ends in "proj", as typed or really.
std::vector<std::string> as_paths_within(std::string_view pattern, const Place& place,
                                         const std::string& real) {
  if (pattern.starts_with(place.prefix)) pattern.remove_prefix(place.prefix.size());
  pattern = without_lead(pattern);
  for (const std::string& path : {tidy_path(place.absolute().path), real}) {
    for (std::string_view end = without_lead(path); !end.empty();) {
      if (is_within(pattern, end) && pattern.size() > end.size() + 1)
        return {std::string(pattern.substr(end.size()))};
      end.remove_prefix(std::min(end.find('/'), end.size() - 1) + 1);
    }
  }
  return {};
}

Place folder_above(const Place& place) {
  return {place.host, place.prefix, std::string(parent_of(tidy_path(place.absolute().path)))};
}

bool is_itself_excluded(const Filter& filter, const Place& place, const std::string& real) {
  const IgnoreRules rules = filter.flags.reworded([&](const std::string& pattern) {
    return as_paths_within(pattern, folder_above(place), std::string(parent_of(real)));
  });
  return rules.excludes(name_of(real), true).value_or(false);
}

}  // namespace

IgnoreRules flags_within(const Filter& filter, const Place& place, const std::string& real) {
  return filter.flags.reworded([&](const std::string& pattern) {
    std::vector<std::string> meanings = as_paths_within(pattern, place, real);
    meanings.push_back(pattern);
    return meanings;
  });
}

Status heed_absolute_selections(Filter& filter, const Place& place, const std::string& real) {
  if (!filter.selection) return {};
  std::vector<std::string> roots{real, tidy_path(place.absolute().path)};
  // `find $PWD` prints the way by which the shell came, links and all.
  if (place.host.empty() && !place.path.starts_with('/'))
    roots.push_back(tidy_path(join_path(environment("PWD"), place.path)));
  return filter.selection->make_relative(roots);
}

void heed_paths_in_patterns(Filter& filter, LookedUp& found) {
  filter.flags_by_root.clear();
  if (filter.flags.empty()) return;
  const bool has_several = found.groups.size() > 1 || found.groups[0].mappings.size() > 1;
  for (MappingGroup& group : found.groups) {
    for (std::size_t i = group.mappings.size(); i-- > 0;) {
      const Resolved& source = group.mappings[i].source;
      const Place& place = group.landings[i].source;
      const bool is_folder = source.entry->kind == Kind::folder;
      if (is_folder && has_several && is_itself_excluded(filter, place, source.path)) {
        group.mappings.erase(group.mappings.begin() + static_cast<std::ptrdiff_t>(i));
        group.landings.erase(group.landings.begin() + static_cast<std::ptrdiff_t>(i));
        continue;
      }
      const std::string root(is_folder ? source.path : parent_of(source.path));
      if (filter.flags_by_root.contains(root)) continue;
      filter.flags_by_root[root] = std::make_shared<IgnoreRules>(
          flags_within(filter, is_folder ? place : folder_above(place), root));
    }
  }
  std::erase_if(found.groups, [](const MappingGroup& group) { return group.mappings.empty(); });
}

}  // namespace stage
