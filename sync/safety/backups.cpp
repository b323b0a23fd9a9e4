#include "sync/safety/backups.hpp"

#include "base/paths.hpp"
#include "base/text.hpp"
#include "sync/store/store.hpp"

namespace stage {
namespace {

bool heeds_backups(const SyncOptions& options) {
  return options.mode != SyncOptions::Mode::verify && !options.backups_are_files &&
         !options.selects_saves;
}

/// A folder in a backup shows only the files that lie under their own names.
Status name_what_is_packed(const SyncRequest& request, const std::string& root, Observer& observer,
                           const Cancel& cancel) {
  backup::Vault vault(request.source, root, printable(root), nullptr);
  backup::Store store{vault, {root}};
  if (const Status loaded = store.load(backup::Depth::newest_snapshot, cancel); !loaded)
    return ends_the_run(loaded) ? loaded : Status{};
  for (const Mapping& mapping : request.mappings) {
    if (mapping.source.path == root || !is_within(mapping.source.path, root)) continue;
    const std::string folder = path_below(root, mapping.source.path);
    std::uint64_t unseen = 0;
    for (const backup::History& history : store.catalog.histories()) {
      const backup::Version& newest = history.back();
      if (newest.is_live() && newest.kind != Kind::folder && is_within(newest.path, folder) &&
          newest.stored.in != backup::Stored::In::own_name)
        ++unseen;
    }
    if (unseen == 0 || backup::is_hidden(folder)) continue;
    observer.on_problem({Problem::What::failed,
                         std::string(name_of(folder)),
                         {ErrorKind::failed,
                          "it is part of a backup, which has " + counted(unseen, "more file") +
                              " of it packed away",
                          "stage restore brings them all"}});
  }
  return {};
}

}  // namespace

std::set<std::string> folders_above(const Resolved& path) {
  std::set<std::string> folders;
  for (std::string_view above = path.ancestor;
       !above.empty() && above != path.path && folders.emplace(above).second;)
    above = parent_of(above);
  return folders;
}

Result<std::set<std::string>> backups_among(Transport& place, const std::set<std::string>& folders,
                                            const Cancel& cancel) {
  if (folders.empty()) return folders;
  const std::vector<std::string> asked(folders.begin(), folders.end());
  std::vector<Change> looks;
  for (const std::string& folder : asked) {
    for (const std::string_view name : {backup::kOwnFolder, backup::kManifests})
      looks.push_back(Change::inspect(join_path(folder, name)));
  }
  // Someone else's backup shows its own folder, and keeps us out of it.
  std::vector<int> signs(asked.size());
  const auto looked = [&signs](std::size_t index, const Result<Outcome>& found) {
    const bool is_inner = index % 2 == 1;
    if (found ? found->entry.kind == Kind::folder : is_inner && found.is(ErrorKind::denied))
      ++signs[index / 2];
  };
  STAGE_TRY(place.apply(looks, looked, cancel));
  std::set<std::string> backups;
  for (std::size_t i = 0; i < asked.size(); ++i) {
    if (signs[i] == 2) backups.insert(asked[i]);
  }
  return backups;
}

Result<bool> lists_a_backup(Transport& place, const std::string& folder, const Listing& listing,
                            const Cancel& cancel) {
  const Entry* own = find_entry(listing, backup::kOwnFolder);
  if (own == nullptr || own->kind != Kind::folder) return false;
  STAGE_ASSIGN(const auto backups, backups_among(place, {folder}, cancel));
  return !backups.empty();
}

Error is_a_backup(const std::string& folder) {
  return {ErrorKind::guard, printable(folder) + " is a backup, and this would change its files",
          "stage backup adds to it, and stage restore brings files back from it"};
}

Status refuse_changes_in_backups(const SyncRequest& request, const Cancel& cancel) {
  const SyncOptions& options = request.options;
  if (!heeds_backups(options)) return {};
  std::set<std::string> written;
  std::set<std::string> emptied;
  for (const Mapping& mapping : request.mappings) {
    written.merge(folders_above(mapping.destination));
    if (options.pack && mapping.destination.entry) written.insert(mapping.destination.path);
    if (options.move) emptied.merge(folders_above(mapping.source));
  }
  STAGE_ASSIGN(auto backups, backups_among(request.destination, written, cancel));
  if (backups.empty()) {
    STAGE_ASSIGN(backups, backups_among(request.source, emptied, cancel));
  }
  return backups.empty() ? Status{} : is_a_backup(*backups.rbegin());
}

Status name_packed_sources(const SyncRequest& request, Observer& observer, const Cancel& cancel) {
  if (!heeds_backups(request.options) || request.options.move) return {};
  std::set<std::string> read;
  for (const Mapping& mapping : request.mappings) {
    if (mapping.source.entry->kind == Kind::folder) read.merge(folders_above(mapping.source));
  }
  STAGE_ASSIGN(const auto backups, backups_among(request.source, read, cancel));
  for (const std::string& root : backups)
    STAGE_TRY(name_what_is_packed(request, root, observer, cancel));
  return {};
}

Result<bool> set_backup_apart(Run& run, Step& folder, const Scope& scope, const Listing& source,
                              const Listing& destination) {
  const SyncOptions& options = run.options;
  if (options.mode == SyncOptions::Mode::verify || options.backups_are_files || options.pack)
    return false;
  const Endpoints& ends = run.ends;
  STAGE_ASSIGN(const bool from_backup,
               lists_a_backup(ends.source, source_path(folder), source, ends.cancel));
  STAGE_ASSIGN(const bool to_backup, lists_a_backup(ends.destination, destination_path(folder),
                                                    destination, ends.cancel));
  if (from_backup && options.rules.only_missing) return false;
  const bool is_from_an_archive = options.unpack || options.known_destination != nullptr;
  const bool is_whole = from_backup && !is_from_an_archive &&
                        scope.admits(backup::kOwnFolder, true) && !folder.is(Verdict::replace);
  if (is_whole) {
    folder.progress = Step::Progress::dropped;
    // Of several --shard jobs, the first takes it.
    if (options.filter.partition.index == 0) run.plan.backups.push_back(&folder);
    return true;
  }
  if (!to_backup) {
    if (from_backup && options.move) return is_a_backup(source_path(folder));
    return false;
  }
  if (folder.source_is(Kind::folder)) return is_a_backup(destination_path(folder));
  run.drop(
      folder, Problem::What::conflict,
      {ErrorKind::guard, "it is a backup, so it was kept", "remove it by hand if you mean to"});
  return true;
}

}  // namespace stage
