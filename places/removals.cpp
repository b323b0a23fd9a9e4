#include "places/removals.hpp"

#include "base/machine.hpp"
#include "base/text.hpp"
#include "places/lookup.hpp"
#include "places/wildcards.hpp"

namespace stage {
namespace {

/// The names of one host.
class RemovalLookup {
public:
  RemovalLookup(Transport& transport, RemovalRules rules, Places& places)
      : transport_(transport), rules_(rules), places_(places) {}

  Result<std::vector<Doomed>> look_up_all(const std::vector<Place>& typed) {
    std::vector<std::string> paths;
    paths.reserve(typed.size() + 2);
    for (const Place& place : typed) {
      const std::string path = place.transport_path();
      paths.push_back(is_followed(place) ? path : join_path(parent_of(path), "."));
    }
    const bool is_here = typed[0].host.empty();
    paths.insert(paths.end(), {is_here ? home_folder() : ".", is_here ? account_home() : "."});
    STAGE_ASSIGN(auto resolved, transport_.resolve(paths, places_.cancel));
    for (std::size_t i = typed.size(); i < paths.size(); ++i) {
      if (resolved[i]) homes_.insert(resolved[i]->path);
    }

    std::vector<Doomed> names;
    std::vector<Change> looks;
    for (std::size_t i = 0; i < typed.size(); ++i) {
      STAGE_ASSIGN(const Resolved found, checked_lookup(std::move(resolved[i]), &transport_,
                                                        typed[i], Presence::optional, places_));
      const std::string name = is_followed(typed[i]) ? "" : typed[i].name();
      names.push_back({join_path(found.path, name), typed[i].without_trailing_slash().text()});
      looks.push_back(Change::inspect(names.back().path));
    }
    std::vector<Result<Outcome>> seen(names.size(), cancelled_error());
    const auto take = [&seen](std::size_t index, Result<Outcome> it) {
      seen[index] = std::move(it);
    };
    STAGE_TRY(transport_.apply(looks, take, places_.cancel));
    for (std::size_t i = 0; i < names.size(); ++i) {
      if (seen[i].is(ErrorKind::not_found) && has_wildcards(typed[i]))
        return usage_error("nothing matches " + typed[i].shown());
      if (seen[i].is(ErrorKind::not_found))
        STAGE_TRY(look_up(transport_, typed[i], Presence::required, places_));
      if (!seen[i]) return seen[i].error().within("cannot reach " + typed[i].shown());
      names[i].entry = seen[i]->entry;
      STAGE_TRY(refuse_harm(typed[i], names[i]));
    }
    return names;
  }

private:
  static bool is_followed(const Place& place) { return place.ends_like_a_folder(); }

  [[nodiscard]] Status refuse_harm(const Place& place, const Doomed& name) const {
    if (name.entry.kind != Kind::folder) return {};
    const auto refusal = [&place](const std::string& what) {
      return Error{ErrorKind::guard, "nothing was removed, as " + place.shown() + " is " + what,
                   "name what is to go inside it"};
    };
    const std::string_view above = parent_of(name.path);
    const auto holds = [&name](const std::string& home) { return is_within(home, name.path); };
    if (name.path == above) return refusal("a root");
    if (homes_.contains(name.path) || above == "/home" || above == "/Users")
      return refusal("a home folder");
    if (std::ranges::any_of(homes_, holds)) return refusal("above your home folder");
    if (const cluster::Site* site = places_.site_of(place.host);
        site != nullptr && site->area_of(name.path) != nullptr) {
      if (site->area_of(std::string(above)) == nullptr) return refusal("the root of a file system");
      if (!rules_.takes_area_tops && name_of(name.path) == transport_.address().user)
        return refusal("all that you have there");
    }
    if (!rules_.takes_folders) return usage_error(place.shown() + " is a folder", "add -r");
    return {};
  }

  Transport& transport_;
  const RemovalRules rules_;
  Places& places_;
  std::set<std::string> homes_;
};

}  // namespace

Result<std::vector<NamedForRemoval>> look_up_for_removal(const std::vector<std::string>& typed,
                                                         RemovalRules rules, Places& places) {
  std::map<std::string, std::vector<Place>> by_host;
  for (const std::string& text : typed) {
    STAGE_ASSIGN(const Place place, read_source(text));
    Sightings seen;
    STAGE_ASSIGN(std::vector<Place> matches, expand_wildcards(place, places, seen));
    if (matches.empty()) matches = {place};  // It may be a name that only looks like a pattern.
    std::ranges::move(matches, std::back_inserter(by_host[place.host]));
  }
  std::vector<NamedForRemoval> all;
  for (const auto& [host, names] : by_host) {
    NamedForRemoval& next = all.emplace_back();
    STAGE_ASSIGN(next.place, places.open(names[0]));
    STAGE_ASSIGN(next.names, RemovalLookup(*next.place, rules, places).look_up_all(names));
  }
  return all;
}

}  // namespace stage
