#include "exec/out/last_save.hpp"

#include <fcntl.h>

#include "base/paths.hpp"
#include "exec/out/checkpoint_finder.hpp"
#include "sync/fates/series.hpp"
#include "sync/state/related_ledgers.hpp"
#include "sync/store/strays.hpp"
#include "transports/local/posix.hpp"

namespace stage::exec {
namespace {

class LastSaveReader {
public:
  LastSaveReader(const Output& output, const backup::Snapshots& snapshots) : output_(output) {
    for (const auto& [number, snapshot] : snapshots) {
      if (snapshot.is_of_exec()) earlier_folders_.emplace(path_of_end(snapshot.source));
      if (snapshot.is_complete()) finished_.insert(number);
    }
  }

  LastSave read(const backup::Catalog& catalog) && {
    std::optional<std::string> checkpoint;
    for (const backup::History& history : catalog.histories()) {
      const backup::Version& last = history.back();
      if (last.kind == Kind::link && !last.is_retired()) take_link(last);
      if (checkpoint && is_within(last.path, *checkpoint)) continue;
      if (last.path.empty() ||
          !is_saved_state(last.path, last.kind, output_.request().options.fates))
        continue;
      checkpoint = last.path;
      take_checkpoint(history);
    }
    return std::move(found_);
  }

private:
  [[nodiscard]] Result<Entry> in_the_folder(const std::string& path) const {
    return local::entry_at(AT_FDCWD, join_path(output_.folder(), path));
  }

  void take_link(const backup::Version& link) {
    for (const std::string& folder : earlier_folders_) {
      if (is_within(link.target, folder) && !in_the_folder(link.path))
        found_.moved_links[link.path] =
            join_path(output_.folder(), path_below(folder, link.target));
    }
  }

  void take_checkpoint(const backup::History& history) {
    const backup::Version& last = history.back();
    bool was_in_a_finished_save = false;
    for (const backup::Version& version : history) {
      const auto snapshot = version.last_among(finished_);
      was_in_a_finished_save |= snapshot && snapshot == *finished_.rbegin();
      if ((snapshot || version.is_retired()) && !version.is_dropped() && !version.is_cut())
        found_.checkpoints[series_of(version)].emplace(snapshot.value_or(version.last), last.path);
    }
    const auto there = in_the_folder(last.path);
    if (last.kind == Kind::folder && !there && !was_in_a_finished_save)
      found_.perhaps_half_saved.insert(last.path);
    if (there && last.is_live() && last.outranks_cut() &&
        there->stamp.mtime.seconds < last.time_of_content().seconds)
      found_.outdated = last.path;
  }

  const Output& output_;
  std::set<std::string> earlier_folders_;
  std::set<std::uint32_t> finished_;
  LastSave found_{.exists = true};
};

}  // namespace

Result<LastSave> read_last_save(const Output& output, const backup::BackupFolder& backup,
                                const Cancel& cancel) {
  backup::Store store{backup.place, backup.root};
  STAGE_TRY(store.load(backup::Depth::newest_snapshot, cancel));
  Observer silent;
  Throttle unlimited(0);
  STAGE_TRY(take_up_strays(store, backup::Purpose::reading, nullptr,
                           {backup.place, backup.place, silent, unlimited, cancel}));
  if (store.newest_snapshot() == 0) return LastSave();
  return LastSaveReader(output, store.snapshots()).read(store.catalog);
}

}  // namespace stage::exec
