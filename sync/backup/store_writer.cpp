#include "sync/backup/store_writer.hpp"

#include <algorithm>
#include <future>

#include "base/paths.hpp"
#include "base/text.hpp"
#include "sync/apply/parents.hpp"
#include "sync/copy/temporary_names.hpp"
#include "sync/copy/whole_files.hpp"
#include "sync/safety/checks.hpp"

namespace stage::backup {
namespace {

constexpr int kLargestRemovalBatch = 5000;

/// At most a minute's work, as the lock is confirmed only between batches.
std::size_t removal_batch(const Capabilities& place) {
  return std::min(kLargestRemovalBatch,
                  60 * place.writes_per_second.value_or(kLargestRemovalBatch));
}

}  // namespace

StoreWriter::StoreWriter(Store& store, FolderLock& lock, Observer& observer, bool removes_for_good)
    : store_(store),
      lock_(lock),
      observer_(observer),
      removes_for_good_(removes_for_good),
      shared_(lies_in_project(store.root)),
      // A pack holds files of every mode, so outside a project it is for its owner alone.
      style_{writer_id(store.root.path), static_cast<std::uint16_t>(shared_ ? 0660 : 0600)} {}

Status StoreWriter::make_folders(
    const std::set<std::string>& paths,
    const std::function<void(const std::string&, const Error&)>& failed, const Cancel& cancel) {
  std::map<std::ptrdiff_t, std::vector<const std::string*>> levels;
  for (const std::string& path : paths)
    levels[std::count(path.begin(), path.end(), '/')].push_back(&path);
  std::vector<Change> sharing;
  std::set<std::string_view> missing;
  for (auto& by_depth : levels) {
    std::vector<const std::string*>& level = by_depth.second;
    std::vector<Change> changes;
    std::erase_if(level, [&](const std::string* path) {
      if (!missing.contains(parent_of(*path))) return false;
      missing.insert(*path);
      failed(*path, {ErrorKind::failed, "its folder could not be made"});
      return true;
    });
    changes.reserve(level.size());
    for (const std::string* path : level) changes.push_back(Change::make_folder(store_.at(*path)));
    const auto done = [&](std::size_t index, const Result<Outcome>& made) {
      if (!made) {
        missing.insert(*level[index]);
        failed(*level[index], made.error());
      } else if (auto opening = opening_to_group(changes[index].path, made->entry);
                 opening && shared_) {
        sharing.push_back(std::move(*opening));
      }
    };
    STAGE_TRY(store_.place.apply(changes, done, cancel));
  }
  return tidy_up(store_.place, sharing, cancel);
}

Status StoreWriter::make_own_folders(const Cancel& cancel) {
  std::set<std::string> missing;
  for (const std::string_view folder : {kSnapshots, kVersions, kPacks}) {
    if (store_.existing_folders.insert(folder).second) missing.emplace(folder);
  }
  Status made;
  STAGE_TRY(make_folders(
      missing,
      [&](const std::string& path, const Error& cause) {
        made = cause.within("cannot make the folder " + printable(store_.at(path)));
      },
      cancel));
  return made;
}

Status StoreWriter::mend_indexes(const Cancel& cancel) {
  for (Pack& pack : store_.packs) {
    if (!std::exchange(pack.bad_index, std::nullopt) || pack.members.empty()) continue;
    const std::string stem = store_.at(join_path(kPacks, pack.name));
    STAGE_TRY(remove_own_files(store_.place, {stem + std::string(kIndexSuffix)}, cancel));
    const Status written = write_index(store_.place, stem, pack.members, style_, cancel);
    if (ends_the_run(written)) return written.error();
  }
  return {};
}

SnapshotId StoreWriter::next_revision(std::uint32_t number) const {
  const auto after = store_.manifest_files.lower_bound({number + 1, 0});
  const bool exists =
      after != store_.manifest_files.begin() && std::prev(after)->first.number == number;
  return {number, exists ? std::prev(after)->first.revision + 1 : 0};
}

Status StoreWriter::write_manifest(SnapshotId id, const Cancel& cancel) {
  STAGE_ASSIGN(const std::string bytes, store_.manifest.bytes());
  STAGE_TRY(publish_manifest(id, bytes, cancel));
  store_.manifest.edit = Manifest::Edit::none;
  return {};
}

Status StoreWriter::publish_manifest(SnapshotId id, std::string_view bytes, const Cancel& cancel) {
  WriteTarget target = style_.target(store_.at(join_path(kSnapshots, id.file_name())));
  target.exclusive = true;
  const auto written = write_whole(store_.place, std::move(target), bytes, cancel);
  if (written.is(ErrorKind::changed)) return lock_lost();
  if (!written)
    return ends_the_run(written) ? written.error()
                                 : written.error().within("cannot write the snapshot");
  store_.manifest.id = id;
  store_.manifest_files.emplace(id, written->entry);
  std::vector<Change> superseded;
  for (auto old = store_.manifest_files.lower_bound({id.number, 0}); old->first < id;
       old = store_.manifest_files.erase(old)) {
    if (const auto file = Checks::revised(store_, old->first))
      superseded.push_back(Change::remove(*file));
  }
  return tidy_up(store_.place, superseded, cancel);
}

Status StoreWriter::confirm_alone(const Cancel& cancel) {
  std::vector<Change> looks;
  for (const SnapshotId id :
       {SnapshotId{store_.next_number(), 0}, next_revision(store_.next_number() - 1),
        SnapshotId{store_.next_number(), 1}}) {
    looks.push_back(Change::inspect(store_.at(join_path(kSnapshots, id.file_name()))));
  }
  Status alone;
  STAGE_TRY(store_.place.apply(
      looks,
      [&](std::size_t, const Result<Outcome>& found) {
        if (!found.is(ErrorKind::not_found)) alone = found ? lock_lost() : found.error();
      },
      cancel));
  STAGE_TRY(alone);
  return lock_.confirm();
}

Result<std::size_t> StoreWriter::remove(const std::vector<std::string>& paths,
                                        const Cancel& cancel) {
  std::size_t failures = 0;
  const std::size_t batch_size = removal_batch(store_.place.capabilities());
  for (std::size_t start = 0; start < paths.size(); start += batch_size) {
    const auto some = std::span(paths).subspan(start, std::min(batch_size, paths.size() - start));
    STAGE_ASSIGN(const auto files, Checks::unneeded(*this, some, cancel));
    std::vector<Change> batch;
    for (const Evidence& file : files)
      batch.emplace_back(Change::remove(file)).permanent = removes_for_good_;
    STAGE_TRY(store_.place.apply(
        batch,
        [&](std::size_t index, const Result<Outcome>& removed) {
          if (removed || removed.is(ErrorKind::not_found)) return;
          ++failures;
          observer_.on_problem({Problem::What::failed, batch[index].path,
                                removed.error().within("cannot delete it")});
        },
        cancel));
  }
  return failures;
}

std::vector<std::pair<std::string, std::uint64_t>> garbage_in(const Store& store,
                                                              const DigestSet& needed) {
  std::vector<std::pair<std::string, std::uint64_t>> garbage;
  for (const auto& [digest, entry] : store.versions) {
    if (!needed.contains(digest))
      garbage.emplace_back(store.at(version_path(digest)), entry.stamp.size);
  }
  const auto is_needed = [&needed](const Member& member) { return needed.contains(member.digest); };
  for (const Pack& pack : store.packs) {
    if (pack.members.empty() || std::any_of(pack.members.begin(), pack.members.end(), is_needed))
      continue;
    garbage.emplace_back(store.at(pack_path(pack)), pack.size);
    garbage.emplace_back(store.at(join_path(kPacks, pack.name)) += kIndexSuffix, 0);
  }
  return garbage;
}

Result<std::uint64_t> StoreWriter::collect_garbage(const Cancel& cancel) {
  std::vector<std::string> paths;
  std::uint64_t bytes = 0;
  for (auto& [path, size] : garbage_in(store_, store_.manifest.digests())) {
    paths.push_back(std::move(path));
    bytes += size;
  }
  STAGE_TRY(remove(paths, cancel));
  return bytes;
}

}  // namespace stage::backup
