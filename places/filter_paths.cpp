#include "places/filter_paths.hpp"

#include "base/paths.hpp"
#include "base/text.hpp"
#include "transports/resolution.hpp"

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

Status heed_absolute_selections(Filter& filter, Transport& place, const std::string& real,
                                const Cancel& cancel) {
  if (!filter.selection) return {};
  std::vector<std::string> spellings{real};
  for (const std::string& path : filter.selection->take_absolute_paths()) {
    const auto holds_it = [&path](const std::string& top) { return is_within(path, top); };
    if (std::ranges::none_of(spellings, holds_it)) {
      // It may come by way of a link, as ~/scratch often is.
      const std::vector<std::string> above = path_prefixes(path);
      STAGE_ASSIGN(const auto found, place.resolve(above, cancel));
      for (std::size_t i = above.size(); i-- > 0;) {
        if (found[i] && found[i]->path == real) spellings.push_back(above[i]);
      }
    }
    const auto top = std::ranges::find_if(spellings, holds_it);
    if (top == spellings.end())
      return usage_error("--files-from lists " + printable(path) +
                         ", which is not inside the source, " + printable(real));
    STAGE_TRY(filter.selection->add(path_below(*top, path)));
  }
  return {};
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
