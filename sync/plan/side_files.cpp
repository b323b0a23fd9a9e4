#include "sync/plan/side_files.hpp"

#include <algorithm>

#include "base/paths.hpp"
#include "base/text.hpp"
#include "sync/copy/capture.hpp"
#include "sync/formats/sqlite.hpp"

namespace stage {
namespace {

/// Nearly all files are ruled out without a round trip.
bool may_be_a_database(const Run& run, const Resolved& file) {
  const std::uint64_t size = file.entry->stamp.size;
  return size > 0 && size % sqlite::kSmallestPage == 0 &&
         (!run.rules.source.local || is_a_database(run.ends.source, file.path, run.ends.cancel));
}

/// For each of the files, the side files that it has.
Result<std::vector<Listing>> look_beside(Transport& place, const std::vector<const Mapping*>& files,
                                         Resolved Mapping::*side, const Cancel& cancel) {
  std::vector<Change> looks;
  for (const Mapping* file : files) {
    for (const std::string_view suffix : sqlite::kPartSuffixes)
      looks.push_back(Change::inspect((file->*side).path + std::string(suffix)));
  }
  std::vector<Listing> found(files.size());
  const auto seen = [&](std::size_t index, const Result<Outcome>& outcome) {
    if (outcome && outcome->entry.kind == Kind::file)
      found[index / sqlite::kPartSuffixes.size()].emplace_back(outcome->entry).name =
          name_of(looks[index].path);
  };
  STAGE_TRY(place.apply(looks, seen, cancel));
  return found;
}

Status refuse_to_leave_behind(const Listing& side_files, const Mapping& database) {
  for (const Entry& file : side_files) {
    if (sqlite::is_a_log(file.name) && file.stamp.size > 0)
      return usage_error(
          printable(database.source.entry->name) + " cannot be copied to another name while " +
              printable(file.name) + " is there, as a database and its log belong together",
          "copy it under its own name, or open and close that database with sqlite3 first");
  }
  return {};
}

}  // namespace

Result<SideFiles> look_up_side_files(const Run& run, const Pair& pair) {
  const Endpoints& ends = run.ends;
  std::vector<const Mapping*> files = pair.mappings;
  std::erase_if(files,
                [&run](const Mapping* file) { return !may_be_a_database(run, file->source); });
  SideFiles all;
  if (files.empty()) return all;
  STAGE_ASSIGN(const auto here, look_beside(ends.source, files, &Mapping::source, ends.cancel));
  STAGE_ASSIGN(const auto there,
               look_beside(ends.destination, files, &Mapping::destination, ends.cancel));
  for (std::size_t i = 0; i < files.size(); ++i) {
    if ((here[i].empty() && there[i].empty()) ||
        !is_a_database(ends.source, files[i]->source.path, ends.cancel))
      continue;
    if (files[i]->source.path == pair.source_root) {
      STAGE_TRY(refuse_to_leave_behind(here[i], *files[i]));
      STAGE_TRY(refuse_to_leave_behind(there[i], *files[i]));
      continue;
    }
    std::ranges::copy(here[i], std::back_inserter(all.source));
    std::ranges::copy(there[i], std::back_inserter(all.destination));
  }
  return all;
}

}  // namespace stage
