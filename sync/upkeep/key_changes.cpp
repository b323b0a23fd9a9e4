#include "sync/upkeep/key_changes.hpp"

#include "base/text.hpp"
#include "sync/copy/whole_files.hpp"
#include "sync/safety/checks.hpp"
#include "sync/store/key_files.hpp"
#include "sync/store/store_writer.hpp"

namespace stage::backup {
namespace {

/// Under the lock, or a backup could write again what is being removed.
Status change_keys(
    const BackupFolder& backup, Observer& observer, const Cancel& cancel,
    const std::function<Status(const Store&, const std::set<std::string>&)>& change) {
  Cancel stop(&cancel);
  FolderLock lock(backup.place, kLock, observer, stop);
  STAGE_TRY(lock.acquire(backup.root));
  Store store{backup.place, backup.root};
  STAGE_ASSIGN(store.inventory, Inventory::take(store.place, store.root.path, stop));
  STAGE_TRY(StoreWriter(store, lock, observer).make_own_folders(stop));
  std::set<std::string> names;
  for (const auto& [path, entry] : store.inventory.key_files) {
    if (const auto name = way_at(path)) names.insert(*name);
  }
  return lock.explain(change(store, names));
}

}  // namespace

Status require_encrypted(const BackupFolder& backup, const Cancel& cancel) {
  STAGE_TRY(backup.place.unlock(cancel));
  if (backup.place.is_encrypted()) return {};
  return usage_error(backup.shown + " is not an encrypted backup",
                     "stage backup --encrypt begins one in a new folder");
}

Status add_way_in(const BackupFolder& backup, const std::string& name,
                  const std::optional<age::Recipient>& colleague, Observer& observer,
                  const Cancel& cancel) {
  STAGE_TRY(backup.place.require_content("adding a key", cancel));
  const auto keys = backup.place.keys();
  std::string bytes;
  if (colleague) {
    STAGE_ASSIGN(bytes, wrapped_for(std::span(&*colleague, 1), *keys->backup_key));
  } else {
    STAGE_ASSIGN(const age::Passphrase passphrase,
                 backup.place.keyring().ask_new_passphrase(backup.shown));
    STAGE_ASSIGN(bytes, wrapped_for(passphrase, *keys->backup_key));
  }
  return change_keys(backup, observer, cancel,
                     [&](const Store& store, const auto& names) -> Status {
                       if (colleague && names.contains(name))
                         return usage_error(backup.shown + " already has a key called " + name,
                                            "choose another name, or remove that one first");
                       return write_way_in(store, name, bytes, cancel);
                     });
}

Status remove_way_in(const BackupFolder& backup, const std::string& name, Observer& observer,
                     const Cancel& cancel) {
  STAGE_TRY(backup.place.require_content("removing a key", cancel));
  return change_keys(
      backup, observer, cancel, [&](const Store& store, const auto& names) -> Status {
        if (!names.contains(name))
          return usage_error(backup.shown + " has no key called " + printable(name),
                             "stage key list shows their names");
        if (names.size() == 1 && store.place.keys()->job.has_no_key_file)
          return Error{ErrorKind::guard, name + " is the only way into " + backup.shown,
                       "add another first"};
        for (const std::string& path : files_of_way(name)) {
          Change removal = Change::remove(Checks::named_by_user(store.at(path)));
          removal.permanent = true;
          const auto removed = apply_one(store.place, removal, cancel);
          if (!removed && !removed.is(ErrorKind::not_found))
            return removed.error().within("cannot remove " + printable(store.at(path)));
        }
        return {};
      });
}

}  // namespace stage::backup
