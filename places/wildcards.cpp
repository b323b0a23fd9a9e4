#include "places/wildcards.hpp"

#include <fnmatch.h>

#include "base/braces.hpp"
#include "base/paths.hpp"
#include "base/text.hpp"
#include "sync/scan/walk.hpp"

namespace stage {
namespace {

bool is_pattern(std::string_view text) {
  return text.find_first_of("*?[") != std::string_view::npos;
}

class Matcher {
public:
  Matcher(const Place& place, Transport& transport, Sightings& seen, const Cancel& cancel)
      : place_(place), transport_(transport), seen_(seen), cancel_(cancel) {}

  /// The paths that exist, as they would be typed.
  Result<std::vector<std::string>> matches_of(const std::string& pattern) {
    std::vector<std::string> paths{pattern.starts_with('/') ? "/" : ""};
    bool were_listed = false;
    for (const std::string_view name : split(pattern, '/')) {
      if (name.empty()) continue;
      were_listed = is_pattern(name);
      if (were_listed) {
        const bool is_last = name.data() + name.size() == pattern.data() + pattern.size();
        STAGE_ASSIGN(paths, matches_in(paths, std::string(name), is_last));
      } else {
        for (std::string& path : paths) path = join_path(path, name);
      }
    }
    if (were_listed && !pattern.ends_with('/')) return paths;
    STAGE_ASSIGN(const auto found, look_up(paths));
    std::vector<std::string> existing;
    for (const auto& [path, there] : found) {
      if (!pattern.ends_with('/') || there.entry->kind == Kind::folder) existing.push_back(path);
    }
    return existing;
  }

  /// Those that exist. One that cannot be looked at is an error, as it might have matched.
  Result<std::map<std::string, Resolved>> look_up(const std::vector<std::string>& paths) {
    std::vector<std::string> asked;
    asked.reserve(paths.size());
    for (const std::string& path : paths) asked.push_back(at(path).transport_path());
    STAGE_ASSIGN(auto answers, transport_.resolve(asked, cancel_));
    std::map<std::string, Resolved> found;
    for (std::size_t i = 0; i < paths.size(); ++i) {
      if (answers[i].is(ErrorKind::denied))
        return answers[i].error().within("cannot reach " + at(paths[i]).shown());
      if (answers[i] && answers[i]->entry) found.emplace(paths[i], std::move(*answers[i]));
    }
    return found;
  }

  [[nodiscard]] Place at(std::string path) const {
    return {place_.host, place_.prefix, std::move(path)};
  }

private:
  Result<std::vector<std::string>> matches_in(const std::vector<std::string>& folders,
                                              const std::string& pattern, bool is_last) {
    STAGE_ASSIGN(const auto found, look_up(folders));
    std::vector<std::string> matches;
    Observer silent;
    Walk walk(transport_, nullptr, /*follow_links=*/false, silent);
    walk.look_closely();
    for (const auto& folder : found) {
      if (folder.second.entry->kind != Kind::folder) continue;
      const auto take = [&, path = folder.first, real = folder.second.path](
                            const Result<Listing>& listing, const Result<Listing>&) -> Status {
        if (!listing) return listing.error().within("cannot list " + at(path).shown());
        if (const auto why = walk.why_partial(real)) seen_.partial_folders.emplace(real, *why);
        for (const Entry& entry : *listing) {
          if (entry.name != pattern &&
              ::fnmatch(pattern.c_str(), entry.name.c_str(), FNM_PERIOD) != 0)
            continue;
          // "~" at the start of a path would mean the home.
          matches.push_back(join_path(path.empty() && entry.name == "~" ? "." : path, entry.name));
          if (entry.unseen && !is_last)
            seen_.partial_folders.emplace(join_path(real, entry.name), cannot_look_at(entry));
          seen_.stamps[{&transport_, join_path(real, entry.name)}] = entry.stamp;
        }
        return {};
      };
      walk.add(folder.second.path, std::nullopt, take);
    }
    STAGE_TRY(walk.run(cancel_));
    return matches;
  }

  const Place& place_;
  Transport& transport_;
  Sightings& seen_;
  const Cancel& cancel_;
};

}  // namespace

bool has_wildcards(const Place& place) { return is_pattern(place.path) || find_braces(place.path); }

Result<std::vector<Place>> expand_wildcards(const Place& place, Places& places, Sightings& seen) {
  std::vector<Place> matches;
  if (!has_wildcards(place)) return matches;
  STAGE_ASSIGN(const auto patterns, alternatives_of(place.path));
  STAGE_ASSIGN(Transport* const transport, places.open(place));
  Matcher matcher(place, *transport, seen, places.cancel);
  STAGE_ASSIGN(const auto itself, matcher.look_up({place.path}));
  if (!itself.empty()) return matches;
  std::set<std::string> paths;
  for (const std::string& pattern : patterns) {
    STAGE_ASSIGN(const auto found, matcher.matches_of(pattern));
    paths.insert(found.begin(), found.end());
    // As a shell would, this hands on a plain name that is missing, which is then reported.
    if (found.empty() && !is_pattern(pattern)) paths.insert(pattern);
  }
  for (const std::string& path : paths) matches.push_back(matcher.at(path));
  return matches;
}

void Sightings::add_to(LookedUp& found) const {
  for (MappingGroup& group : found.groups) {
    for (Mapping& mapping : group.mappings) {
      Stamp& stamp = mapping.source.entry->stamp;
      const auto listed = stamps.find({group.source, mapping.source.path});
      if (listed != stamps.end() && listed->second == stamp) stamp = listed->second;
    }
  }
  for (const auto& [path, why] : partial_folders)
    found.problems.push_back({Problem::What::failed, path, why});
}

}  // namespace stage
