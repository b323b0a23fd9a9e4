#include "places/mappings.hpp"

#include <fmt/format.h>

#include "base/paths.hpp"
#include "places/lookup.hpp"
#include "places/shell_syntax.hpp"
#include "sync/scan/overlap.hpp"

namespace stage {
namespace {

Result<std::vector<Result<Resolved>>> resolve_side(Transport& place,
                                                   const std::vector<const Landing*>& landings,
                                                   Place Landing::*side, const Cancel& cancel) {
  std::vector<std::string> paths;
  paths.reserve(landings.size());
  for (const Landing* landing : landings) paths.push_back((landing->*side).transport_path());
  return place.resolve(paths, cancel);
}

/// The source's own name at its end was not typed, and may be anything.
Result<Resolved> checked_destination(Result<Resolved> found, const Landing& landing,
                                     const MappingGroup& group, const Places& places) {
  Place typed = landing.destination;
  const bool has_added_name = !landing.named && !landing.source.name().empty();
  if (has_added_name) typed.path = parent_of(typed.path);
  if (found) STAGE_TRY(refuse_shell_syntax(typed, *found, has_added_name ? 1 : 0));
  return checked_lookup(std::move(found), group.destination, landing.destination,
                        Presence::optional, places);
}

/// Then a slash may have been forgotten.
bool is_named_otherwise(const Landing& landing, const Mapping& mapping) {
  const std::string name = landing.destination.name();
  return landing.named && mapping.source.entry->kind == Kind::folder &&
         name != landing.source.name() && name != mapping.source.entry->name;
}

Status check_mapping(const Landing& landing, const Mapping& mapping, const MappingGroup& group,
                     const SyncOptions& options, const Cancel& cancel) {
  const bool is_folder = mapping.source.entry->kind == Kind::folder;
  if (!is_folder && (options.filter.selection || landing.source.name().empty())) {
    return usage_error(landing.source.shown() + " is not a folder");
  }
  if (!is_folder && landing.named && mapping.destination.entry &&
      mapping.destination.entry->kind == Kind::folder) {
    return file_aimed_at_folder(landing);
  }
  STAGE_ASSIGN(
      const bool overlap,
      places_overlap(*group.source, mapping.source, *group.destination, mapping.destination,
                     options.mode == SyncOptions::Mode::apply && is_folder, cancel));
  if (!overlap) return {};
  const std::string& from = mapping.source.path;
  const std::string& to = mapping.destination.path;
  return usage_error(fmt::format("the destination {} {} the source {}", landing.destination.shown(),
                                 from == to            ? "is"
                                 : is_within(to, from) ? "lies inside"
                                                       : "holds",
                                 landing.source.shown()),
                     "choose a destination outside it");
}

}  // namespace

Result<LookedUp> look_up_landings(const std::vector<Landing>& landings, const SyncOptions& options,
                                  Places& places) {
  std::map<std::string, std::vector<const Landing*>> by_host;
  for (const Landing& landing : landings) by_host[landing.source.host].push_back(&landing);

  LookedUp found;
  for (const auto& [host, members] : by_host) {
    MappingGroup group;
    STAGE_ASSIGN(group.source, places.open(members[0]->source));
    STAGE_ASSIGN(auto sources,
                 resolve_side(*group.source, members, &Landing::source, places.cancel));
    // A mistyped source should not cost a second factor on the destination.
    if (landings.size() == 1)
      STAGE_TRY(
          checked_lookup(sources[0], group.source, members[0]->source, Presence::required, places));
    STAGE_ASSIGN(group.destination, places.open(members[0]->destination));
    STAGE_ASSIGN(auto destinations,
                 resolve_side(*group.destination, members, &Landing::destination, places.cancel));

    for (std::size_t i = 0; i < members.size(); ++i) {
      const Landing& landing = *members[i];
      auto source =
          checked_lookup(std::move(sources[i]), found.problems.empty() ? group.source : nullptr,
                         landing.source, Presence::required, places);
      if (!source) {
        found.problems.push_back({Problem::What::failed, landing.source.name(),
                                  source.is(ErrorKind::usage)
                                      ? usage_error("it does not exist", source.error().hint)
                                      : source.error()});
        continue;
      }
      Mapping mapping{std::move(*source), {}, landings.size() > 1 ? landing.source.name() : ""};
      STAGE_ASSIGN(mapping.destination,
                   checked_destination(std::move(destinations[i]), landing, group, places));
      if (is_named_otherwise(landing, mapping))
        mapping.unless_its_copy = folder_aimed_at_another(landing, mapping.source.entry->name);
      STAGE_TRY(check_mapping(landing, mapping, group, options, places.cancel));
      group.mappings.push_back(std::move(mapping));
      group.landings.push_back(landing);
    }
    if (!group.mappings.empty()) found.groups.push_back(std::move(group));
  }
  if (found.groups.empty()) return found.problems[0].cause.within(landings[0].source.shown());
  if (found.groups.size() == 1) return found;

  // Each group is a run of its own, which cannot see the others' destinations.
  if (options.rules.deletes())
    return usage_error("--delete takes its sources from one host", "run once for each");
  std::vector<Mapping> all;
  for (const MappingGroup& group : found.groups)
    all.insert(all.end(), group.mappings.begin(), group.mappings.end());
  STAGE_TRY(refuse_nested_destinations(all));
  return found;
}

}  // namespace stage
