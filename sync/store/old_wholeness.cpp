#include "sync/store/old_wholeness.hpp"

#include <algorithm>

#include "sync/store/plain_files.hpp"

namespace stage::backup {
namespace {

/// Each look costs a request, which is too much for every small file that was ever edited.
bool is_worth_a_look(const History& history) {
  return std::ranges::adjacent_find(history, [](const Version& earlier, const Version& later) {
           return earlier.digest != later.digest &&
                  (later.stamp.size < earlier.stamp.size || later.stamp.size >= kMiB);
         }) != history.end();
}

Status examine(const Store& store, const std::vector<History>& histories, Spool<Version>& rows,
               const Cancel& cancel) {
  std::vector<Version> files;
  for (const History& history : histories)
    std::ranges::copy_if(history, std::back_inserter(files), &Version::has_content);
  STAGE_ASSIGN(const std::vector<Wholeness> found, probe_stored(store, files, cancel));
  auto next = found.begin();
  for (const History& history : histories) {
    History earlier;
    for (Version version : history) {
      if (version.has_content())
        version.wholeness = wholeness_after(earlier, version.stamp.size, *next++);
      if (version.wholeness != Wholeness::unknown) rows.add(version);
      earlier.push_back(std::move(version));
    }
  }
  return {};
}

}  // namespace

Status examine_old_versions(Store& store, const Cancel& cancel) {
  Spool<Version> rows;
  for (Cursor<History> next = store.catalog.histories(); next.front() != nullptr;) {
    std::vector<History> batch = next.take(kPathsAtOnce);
    std::erase_if(batch, std::not_fn(is_worth_a_look));
    STAGE_TRY(examine(store, batch, rows, cancel));
  }
  if (!rows.empty()) store.catalog.add(rows);
  return {};
}

}  // namespace stage::backup
