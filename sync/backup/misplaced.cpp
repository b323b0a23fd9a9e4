#include "sync/backup/misplaced.hpp"

#include <algorithm>

#include "base/paths.hpp"
#include "base/text.hpp"
#include "sync/copy/whole_files.hpp"
#include "sync/safety/backups.hpp"
#include "sync/scan/walk.hpp"
#include "sync/store/store.hpp"

namespace stage::backup {
namespace {

/// Backing a backup up into a folder of other files is most likely a restore with the wrong verb.
Status refuse_swapped_places(const BackupRequest& request, const Cancel& cancel) {
  STAGE_ASSIGN(const auto source, backups_among(request.source, {request.from.path}, cancel));
  if (source.empty()) return {};
  STAGE_ASSIGN(const auto listing, list_folder(request.destination, request.to.path, cancel));
  const auto is_ours = [](const Entry& entry) { return entry.name == kOwnFolder; };
  if (listing && std::ranges::all_of(*listing, is_ours)) return {};
  return Error{ErrorKind::guard,
               printable(request.from.path) + " is a backup, and " + printable(request.to.path) +
                   " has files but is not one",
               "did you mean stage restore? To back up a backup, name a new folder"};
}

/// A backup may have been there before the one around it, which then leaves it alone.
Result<bool> is_part_of(const std::string& outer, const BackupRequest& request,
                        const Cancel& cancel) {
  Vault vault = request.destination.beside(outer);
  Store store{vault, {outer}};
  STAGE_TRY(store.load(Depth::newest_snapshot, cancel));
  Cursor<History> histories = store.catalog.histories();
  return !take_history(histories, path_below(outer, request.to.path)).empty() ||
         is_hidden(path_below(outer, request.to.path));
}

}  // namespace

Status refuse_missing_disk(const Resolved& root) {
  if (root.entry || root.ancestor == parent_of(root.path)) return {};
  return Error{
      ErrorKind::guard,
      "the backup " + printable(root.path) +
          " has gone, and so has the folder around it, as when a disk is not mounted",
      "mount it; or make " + printable(parent_of(root.path)) + " to begin the backup anew"};
}

Status refuse_dangling_link(Transport& place, const Resolved& root, const Cancel& cancel) {
  const std::string missing = root.path.substr(0, root.path.find('/', root.ancestor.size() + 1));
  const auto found = apply_one(place, Change::inspect(missing), cancel);
  if (!found || found->entry.kind != Kind::link) return {};
  return Error{ErrorKind::guard,
               "the link " + printable(missing) + " leads nowhere, as when a disk is not mounted",
               "mount it; or make the folder that it names, to begin a backup there"};
}

Status refuse_misplaced(const BackupRequest& request, const Cancel& cancel) {
  std::set<std::string> folders = folders_above(request.to);
  if (request.to.entry) folders.insert(request.to.path);
  STAGE_ASSIGN(std::set<std::string> backups, backups_among(request.destination, folders, cancel));
  const bool is_a_backup = backups.erase(request.to.path) > 0;
  for (const std::string& outer : backups) {
    STAGE_ASSIGN(const bool is_part, is_a_backup ? is_part_of(outer, request, cancel) : true);
    if (is_part)
      return Error{ErrorKind::guard,
                   printable(request.to.path) + " lies inside the backup " + printable(outer),
                   "give each backup a folder of its own"};
  }
  return request.to.entry && !is_a_backup ? refuse_swapped_places(request, cancel) : Status{};
}

}  // namespace stage::backup
