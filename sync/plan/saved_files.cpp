#include "sync/plan/saved_files.hpp"

#include "base/paths.hpp"

namespace stage {
namespace {

constexpr std::size_t kMostLookups = 1000;

void gather(const Selection& selection, const std::string& path, std::vector<std::string>& paths,
            LookedUpNames& found) {
  paths.push_back(path);
  if (selection.whole) return;
  found.listings.try_emplace(path);
  for (const auto& [name, child] : selection.children)
    gather(child, join_path(path, name), paths, found);
}

}  // namespace

Result<LookedUpNames> look_up_selection(const Run& run, const Pair& pair) {
  LookedUpNames found;
  std::vector<std::string> paths;
  gather(*run.options.filter.selection, "", paths, found);
  // Only a listing shows what a stopped run has left.
  bool is_sound = pair.ledger->last_run_finished() && paths.size() <= kMostLookups;
  if (!is_sound) paths.resize(1);
  std::vector<Change> looks;
  looks.reserve(paths.size());
  for (const std::string& path : paths)
    looks.push_back(Change::inspect(join_path(pair.destination_root, path)));
  const auto take = [&](std::size_t index, Result<Outcome> seen) {
    is_sound &= seen || seen.is(ErrorKind::not_found);
    if (!seen) return;
    // Not every place gives the text of a link that is looked up.
    is_sound &= seen->entry.kind != Kind::link;
    seen->entry.name = name_of(paths[index]);
    if (index == 0) found.root = seen->entry;
    if (index > 0) found.listings[std::string(parent_of(paths[index]))].push_back(seen->entry);
  };
  STAGE_TRY(run.ends.destination.apply(looks, take, run.ends.cancel));
  if (!is_sound) found.listings.clear();
  for (auto& [path, listing] : found.listings) sort_listing(listing);
  return found;
}

}  // namespace stage
