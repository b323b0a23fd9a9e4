#include "sync/inside/changes.hpp"

#include "base/paths.hpp"

namespace stage {
namespace {

using backup::Version;

std::optional<Version> file_in(const backup::History& history, std::uint32_t snapshot) {
  for (const Version& version : history) {
    if (version.was_in(snapshot) && version.kind != Kind::folder) return version;
  }
  return std::nullopt;
}

bool are_alike(const std::optional<Version>& a, const std::optional<Version>& b) {
  if (!a || !b) return !a && !b;
  return std::tie(a->kind, a->digest, a->target, a->mode) ==
         std::tie(b->kind, b->digest, b->target, b->mode);
}

}  // namespace

Result<Changes> changes_between(const Container& backup, const std::optional<backup::When>& from,
                                const std::optional<backup::When>& to, Observer& observer,
                                const Cancel& cancel) {
  Changes changes;
  const auto compare = [&](const backup::Reading& reading) -> Status {
    const backup::Store& store = reading.store;
    STAGE_ASSIGN(const backup::View later, find_view(store, to, false, observer));
    changes = {.to = later.number};
    if (from) {
      STAGE_ASSIGN(const backup::View earlier, find_view(store, from, false, observer));
      changes.from = earlier.number;
    } else {
      for (const auto& [number, snapshot] : store.snapshots())
        changes.from = number < changes.to ? number : changes.from;
    }
    bool has_the_part = false;
    for (const backup::History& history : store.catalog.histories()) {
      if (!is_within(history[0].path, backup.part)) continue;
      has_the_part = true;
      Difference next{file_in(history, changes.from), file_in(history, changes.to)};
      if (are_alike(next.before, next.after)) continue;
      // Why it went is noted on its last version.
      for (const Version& version : history) {
        if (next.after || !version.gone_at || version.last < changes.from ||
            version.last >= changes.to)
          continue;
        next.before->gone_at = version.gone_at;
        next.before->fate = version.fate;
      }
      changes.differences.add(next);
    }
    return has_the_part ? Status{} : backup.lacks(backup.part);
  };
  STAGE_TRY(backup::read_backup(backup.as_backup(), {backup::Depth::all_snapshots}, observer,
                                cancel, compare));
  return changes;
}

}  // namespace stage
