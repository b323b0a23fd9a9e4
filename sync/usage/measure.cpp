#include "sync/usage/measure.hpp"

#include <unordered_set>

#include "base/paths.hpp"
#include "sync/inside/alignment.hpp"
#include "sync/scan/tree_listing.hpp"
#include "sync/store/garbage.hpp"
#include "sync/store/locate.hpp"

namespace stage {
namespace {

using backup::Version;

// In whole seconds, as SFTP shows no more.
Digest key_of_file(std::string_view real_path, Kind kind, const Stamp& stamp) {
  std::string key(real_path);
  if (kind == Kind::file) key += number_key(stamp.size, stamp.mtime.seconds);
  return Digest::of(key);
}

Weight weight_of(std::string path, Kind kind, const Stamp& stamp) {
  return {.path = std::move(path),
          .is_folder = false,
          .all = {kind == Kind::file ? stamp.size : 0, 1},
          .newest = stamp.mtime.seconds};
}

class FolderMeter {
public:
  FolderMeter(const FolderToMeasure& folder, std::map<std::string, std::string> inodes)
      : folder_(folder), inodes_(std::move(inodes)) {}

  void start() {
    usage = {};
    linked_.clear();
    usage.folder("").remakeable = kind_of_folder(folder_.root.path);
  }

  void add(const Entry& entry) {
    const std::string real_path = join_path(folder_.root.path, entry.name);
    const bool is_folder = entry.kind == Kind::folder;
    if (is_folder) usage.folder(entry.name);
    if (is_folder && ('/' + entry.name).ends_with('/' + std::string(backup::kManifests)))
      usage.folder(parent_of(parent_of(entry.name))).is_a_backup = true;
    if (const auto* kind = lists::remakeable_by(real_path, is_folder))
      usage.folder(kind->is_inside ? parent_of(entry.name) : entry.name).remakeable = kind;
    if (is_folder || was_counted(real_path, entry)) return;
    Weight file = weight_of(entry.name, entry.kind, entry.stamp);
    const bool is_saved = folder_.saved.has(real_path, entry);
    if (is_saved) file.count_as(Share::saved);
    if (entry.kind == Kind::file && folder_.is_expiring(entry.name, entry)) {
      file.count_as(Share::expiring);
      if (!is_saved) file.count_as(Share::expiring_unsaved);
    }
    usage.by_owner[entry.owner] += file.all;
    usage.add_file(file);
  }

  Usage usage;

private:
  static const lists::Remakeable* kind_of_folder(const std::string& path) {
    const auto* kind = lists::remakeable_by(path, true);
    return kind == nullptr || kind->is_inside ? nullptr : kind;
  }

  bool was_counted(const std::string& real_path, const Entry& file) {
    if (const auto inode = inodes_.find(real_path); inode != inodes_.end())
      return !linked_.insert(Digest::of(inode->second).low).second;
    return shows_inodes_ && file.names > 1 && !linked_.insert(file.stamp.token).second;
  }

  const FolderToMeasure& folder_;
  const bool shows_inodes_ = folder_.place.capabilities().shows_inodes;
  const std::map<std::string, std::string> inodes_;
  std::unordered_set<std::uint64_t> linked_;
};

Share share_of(const Version& version) {
  if (version.is_live()) return Share::live;
  return !version.gone_at ? Share::older : version.is_retired() ? Share::retired : Share::lost;
}

BackupUsage measure_store(const backup::Store& store, const std::string& part) {
  BackupUsage room{.unneeded_bytes = part.empty() ? garbage_in(store).bytes : 0};
  std::unordered_set<std::uint64_t> counted;
  const auto takes_room = [&](const backup::History& history, const Version& version) {
    if (!version.is_file() || version.is_a_start()) return false;
    const auto copies = locate(store, version, expected_under_its_name(history));
    const backup::Location place = copies[0].location(store, version);
    return copies[0].state != backup::StoredCopy::State::missing &&
           counted.insert(Digest::of(place.path + number_key(place.offset)).low).second;
  };
  for (const bool are_live : {true, false}) {
    for (const backup::History& history : store.catalog.histories()) {
      const backup::History versions = distinct_versions(history);
      for (auto version = versions.rbegin(); version != versions.rend(); ++version) {
        if (version->kind == Kind::folder || version->is_live() != are_live) continue;
        Weight file = weight_of(version->path, version->kind, version->stamp);
        if (!takes_room(history, *version)) file.all.bytes = 0;
        if (!is_within(version->path, part)) continue;
        file.path = path_below(part, version->path);
        file.count_as(share_of(*version));
        room.usage.add_file(file);
      }
    }
  }
  room.usage.finish();
  return room;
}

}  // namespace

Result<std::string> SavedFiles::add(const Container& backup, const Transport& place,
                                    const std::string& root, bool must_be_its_source,
                                    Observer& observer, const Cancel& cancel) {
  std::string stands_for;
  const auto take = [&](const backup::Reading& reading) {
    const Alignment alignment = align(reading.store, backup.part, place, root);
    if (must_be_its_source && !alignment.is_the_source) return Status{};
    stands_for = alignment.real_path;
    for (const backup::History& history : reading.store.catalog.histories()) {
      const Version& last = history.back();
      if (!is_within(last.path, alignment.part) ||
          (last.is_file() && !is_stored(reading.store, last, expected_under_its_name(history))))
        continue;
      const std::string path = join_path(stands_for, path_below(alignment.part, last.path));
      if (is_within(path, root)) files_.insert(key_of_file(path, last.kind, last.stamp));
    }
    return Status{};
  };
  STAGE_TRY(read_backup(backup.as_backup(), {}, observer, cancel, take));
  return stands_for;
}

bool SavedFiles::has(std::string_view real_path, const Entry& file) {
  return !files_.empty() && files_.contains(key_of_file(real_path, file.kind, file.stamp));
}

Result<Usage> measure_folder(const FolderToMeasure& folder, Observer& observer,
                             const Cancel& cancel) {
  // Where a listing does not show them, a host's shell may.
  auto inodes = folder.place.capabilities().shows_inodes
                    ? std::map<std::string, std::string>()
                    : folder.place.linked_files(folder.root.path, cancel);
  FolderMeter meter(folder, inodes ? std::move(*inodes) : std::map<std::string, std::string>());
  const TreeListing listing{.folders_may_vanish = true,
                            .sizes_suffice = folder.saved.is_empty(),
                            .on_start = [&meter] { meter.start(); },
                            .on_entry = [&meter](const Entry& entry) { meter.add(entry); }};
  STAGE_TRY(list_tree(folder.place, folder.root.path, listing, observer, cancel));
  meter.usage.finish();
  return std::move(meter.usage);
}

Result<BackupUsage> measure_backup(const Container& backup, Observer& observer,
                                   const Cancel& cancel) {
  BackupUsage room;
  STAGE_TRY(read_backup(backup.as_backup(), {backup::Depth::all_snapshots}, observer, cancel,
                        [&](const backup::Reading& reading) {
                          room = measure_store(reading.store, backup.part);
                          return Status{};
                        }));
  if (room.usage.root().all.files == 0 && !backup.part.empty()) return backup.lacks(backup.part);
  return room;
}

}  // namespace stage
