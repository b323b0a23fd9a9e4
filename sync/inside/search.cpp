#include "sync/inside/search.hpp"

#include "base/paths.hpp"
#include "sync/inside/contents.hpp"
#include "sync/store/globs.hpp"

namespace stage {
namespace {

Spool<Match> search_catalog(const backup::Store& store, const std::string& part,
                            const std::vector<std::string>& typed) {
  const std::vector<backup::Glob> globs = read_globs(store.catalog, typed);
  const backup::Snapshots snapshots = store.snapshots();
  Spool<Match> matches;
  for (const backup::History& history : store.catalog.histories()) {
    const auto covers = [&](const backup::Glob& glob) {
      return glob.rules.covers(path_below(part, history[0].path), false);
    };
    if (!is_within(history[0].path, part) || std::ranges::none_of(globs, covers)) continue;
    for (const backup::Version& version : distinct_versions(history)) {
      if (version.kind != Kind::folder) matches.add({version, number_for(version, snapshots)});
    }
  }
  return matches;
}

}  // namespace

Result<Spool<Match>> search(Transport& place, const Container& container,
                            const std::vector<std::string>& globs, Observer& observer,
                            const Cancel& cancel) {
  Spool<Match> matches;
  if (container.is_a_backup()) {
    STAGE_TRY(backup::read_backup(container.as_backup(), {backup::Depth::all_snapshots}, observer,
                                  cancel, [&](const backup::Reading& reading) {
                                    matches = search_catalog(reading.store, container.part, globs);
                                    return Status{};
                                  }));
    return matches;
  }
  IgnoreRules rules;
  for (const std::string& glob : globs) {
    rules.exclude(glob);
    rules.exclude(literal_pattern(glob));
  }
  STAGE_ASSIGN(const auto items, list_contents(place, container, {}, observer, cancel));
  for (auto& [item, locations] : items.read()) {
    if (item.kind == Kind::folder || !rules.covers(item.path, false)) continue;
    item.path = join_path(container.part, item.path);
    matches.add({{item}});
  }
  return matches;
}

}  // namespace stage
