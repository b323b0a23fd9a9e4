#include "sync/store/store_writer.hpp"

#include <algorithm>

#include "base/paths.hpp"
#include "base/temporary_names.hpp"
#include "base/text.hpp"
#include "sync/apply/parents.hpp"
#include "sync/copy/whole_files.hpp"
#include "sync/plan/modes.hpp"
#include "sync/safety/checks.hpp"
#include "sync/store/key_files.hpp"
#include "sync/store/members.hpp"

namespace stage::backup {
namespace {

constexpr int kLargestRemovalBatch = 5000;

/// At most a minute's work, as the lock is confirmed only between batches.
std::size_t removal_batch(const Capabilities& place) {
  return std::min(kLargestRemovalBatch,
                  60 * place.writes_per_second.value_or(kLargestRemovalBatch));
}

}  // namespace

bool is_in_a_project(const Resolved& root) {
  return lies_in_project(root) || (root.entry && (root.entry->mode & kSetgid) != 0 &&
                                   is_shared_folder(root.ancestor_entry.mode));
}

std::optional<std::uint16_t> narrowed(std::uint16_t mode, std::uint16_t widest) {
  const auto narrow = static_cast<std::uint16_t>(mode & (widest | 07700));
  return narrow == mode ? std::nullopt : std::optional(narrow);
}

FileStyle style_of(const Store& store) {
  const auto keys = store.place.keys();
  // A pack holds files of every mode, so outside a project it is for its owner alone.
  return {keys ? keys->job.writer() : writer_id(store.root.path),
          static_cast<std::uint16_t>(is_in_a_project(store.root) ? 0660 : 0600),
          kMarkedIndexVersion, store.place.pack_form()};
}

Status refuse_unfinished_copy(const Store& store) {
  if (!store.inventory.copying_after) return {};
  return Error{
      ErrorKind::guard,
      printable(store.root.path) + " is a copy of a backup, and the push to it was stopped",
      "run that push again first; a restore needs nothing"};
}

StoreWriter::StoreWriter(Store& its_store, FolderLock& its_lock, Observer& its_observer,
                         bool removes_for_good)
    : store(its_store),
      lock(its_lock),
      observer(its_observer),
      removes_for_good_(removes_for_good),
      shared_(is_in_a_project(store.root)) {}

// Once private, always private: a manifest keeps the names that the source no longer has.
WriteTarget StoreWriter::target_for_names(std::string_view path) const {
  WriteTarget target = style().target(store.at(path));
  const auto& manifests = store.inventory.manifests;
  if (names_are_private_ ||
      (!manifests.empty() && (manifests.rbegin()->second.begin()->second.mode & 0040) == 0))
    target.mode = 0600;
  return target;
}

Status StoreWriter::keep_names_private(const Cancel& cancel) {
  names_are_private_ = true;
  std::vector<Change> closing;
  for (const auto& [serial, files] : store.inventory.manifests) {
    for (const auto& [path, entry] : files) {
      if (const auto mode = narrowed(entry.mode, 0600); mode && shared_)
        closing.push_back(Change::set_metadata(store.at(path), entry, mode));
    }
  }
  return tidy_up(store.place, closing, cancel);
}

Status StoreWriter::make_folders(
    const std::vector<NewFolder>& folders,
    const std::function<void(const std::string&, const Error&)>& failed,
    const Cancel& cancel) const {
  std::map<std::ptrdiff_t, std::vector<const NewFolder*>> levels;
  for (const NewFolder& folder : folders)
    levels[std::ranges::count(folder.path, '/')].push_back(&folder);
  std::vector<Change> sharing;
  std::set<std::string_view> missing;
  for (const auto& [depth, all] : levels) {
    std::vector<const NewFolder*> level;
    std::vector<Change> changes;
    for (const NewFolder* folder : all) {
      if (missing.contains(parent_of(folder->path))) {
        missing.insert(folder->path);
        continue;
      }
      level.push_back(folder);
      changes.emplace_back(Change::make_folder(store.at(folder->path))).mode = folder->mode;
    }
    const auto done = [&](std::size_t index, const Result<Outcome>& made) {
      const NewFolder& folder = *level[index];
      if (!made) {
        missing.insert(folder.path);
        return failed(folder.path, made.error());
      }
      // A project's group gets what the umask took away.
      const auto mode = static_cast<std::uint16_t>(made->entry.mode | (folder.mode & 0070));
      if (shared_ && mode != made->entry.mode)
        sharing.push_back(Change::set_metadata(changes[index].path, made->entry, mode));
    };
    STAGE_TRY(store.place.apply(changes, done, cancel));
  }
  return tidy_up(store.place, sharing, cancel);
}

Status StoreWriter::make_own_folders(const Cancel& cancel) const {
  const std::uint16_t mode = shared_ ? 0770 : 0700;
  std::vector<NewFolder> missing;
  for (const std::string_view folder :
       {kManifests, kSpares, kPacks, store.place.is_encrypted() ? kKeys : kVersions}) {
    if (!store.inventory.folders.contains(folder)) missing.push_back({std::string(folder), mode});
  }
  Status made;
  const auto failed = [&](const std::string& path, const Error& cause) {
    made = cause.within("cannot make the folder " + printable(store.at(path)));
  };
  STAGE_TRY(make_folders(missing, failed, cancel));
  if (!made || store.inventory.folders.empty() || !store.place.capabilities().modes_protect)
    return made;

  ByName<Entry> folders = store.inventory.folders;
  STAGE_ASSIGN(const Outcome own,
               apply_one(store.place, Change::inspect(store.at(kOwnFolder)), cancel));
  folders.emplace(kOwnFolder, own.entry);
  std::vector<Change> closing;
  for (const auto& [path, entry] : folders) {
    if (const auto narrow = narrowed(entry.mode, path == kAside ? 0700 : mode))
      closing.push_back(Change::set_metadata(store.at(path), entry, narrow));
  }
  return tidy_up(store.place, closing, cancel);
}

Status StoreWriter::tidy(const Cancel& cancel) const {
  std::vector<std::string> litter;
  for (const std::string& path : store.inventory.litter) litter.push_back(store.at(path));
  STAGE_TRY(remove_own_files(store.place, litter, cancel));
  STAGE_TRY(mend_key_files(store, observer, cancel));
  const auto lacks_its_index = [this](PackId id) { return !store.inventory.packs.at(id).index; };
  const auto mend = [&](PackId id, const Pack& pack) -> Status {
    if (pack.is_unread) return {};
    FileStyle narrow = style();
    narrow.mode &= pack.mode | 0600;
    const std::string name_of_index = id.name() + narrow.form.index_suffix();
    observer.on_note(join_path(kPacks, name_of_index) +
                     " was lost, and is written again from its pack");
    const Status written = write_index(store.place, store.at(id.stem()), pack, narrow, cancel);
    if (written) store.inventory.packs.at(id).index = {name_of_index};
    return ends_the_run(written) ? written : Status{};
  };
  return for_each_pack(store, lacks_its_index, mend, cancel);
}

Status StoreWriter::confirm_alone(const Cancel& cancel) const {
  const std::uint32_t next = store.inventory.next_serial();
  const auto found =
      apply_one(store.place, Change::inspect(store.at(store.table(manifest_path(next)))), cancel);
  if (!found.is(ErrorKind::not_found)) return found ? lock_lost() : found.error();
  return lock.confirm(cancel);
}

Status StoreWriter::remove(const Spool<std::string>& paths, const Cancel& cancel) const {
  for (Cursor<std::string> next = paths.read(); next.front() != nullptr;) {
    const std::vector<std::string> some = next.take(removal_batch(store.place.capabilities()));
    STAGE_ASSIGN(const auto files, Checks::unneeded(*this, some, cancel));
    std::vector<Change> batch;
    for (const Evidence& file : files)
      batch.emplace_back(Change::remove(file)).permanent = removes_for_good_;
    const auto removed = [&](std::size_t index, const Result<Outcome>& outcome) {
      if (outcome || outcome.is(ErrorKind::not_found)) return;
      observer.on_problem(
          {Problem::What::failed, some[index], outcome.error().within("cannot delete it")});
    };
    STAGE_TRY(store.place.apply(batch, removed, cancel));
  }
  return {};
}

}  // namespace stage::backup
