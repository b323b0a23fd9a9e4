#include "sync/backup/encryption.hpp"

#include "sync/backup/misplaced.hpp"
#include "sync/scan/walk.hpp"
#include "sync/store/key_files.hpp"
#include "sync/store/store_writer.hpp"

namespace stage::backup {
namespace {

struct NewKeys {
  Keys keys;
  /// The backup key under its passphrase, if the user has no file of it.
  std::optional<std::string> way_in;
};

/// A run that was stopped while it began one has left none of this.
bool is_in_use(const Inventory& inventory) {
  return inventory.key_files.contains(kRecipe) || inventory.key_files.contains(kSecondLabel) ||
         !inventory.manifests.empty() || !inventory.packs.empty() ||
         !inventory.unfinished.empty() || !inventory.versions.all().empty() ||
         inventory.copying_after;
}

Result<NewKeys> make_keys(const Vault& vault, bool dry_run) {
  const Keyring& keyring = vault.keyring();
  const std::optional<GivenKey>& given = keyring.given();
  if (given && given->job)
    return usage_error(given->shown + " is a job key, which cannot begin a backup",
                       "give a key that age-keygen made");
  if (given && given->identities.size() > 1)
    return usage_error(given->shown + " holds several keys", "give a file with just one");
  if (!given && !keyring.can_ask())
    return usage_error("--encrypt needs a key, or a terminal on which to ask for a passphrase",
                       "make one with age-keygen -o key.txt, and add --key key.txt");
  STAGE_ASSIGN(const age::Identity key, given ? given->identities[0] : age::Identity::generate());
  STAGE_ASSIGN(JobKey job, JobKey::derive(key, JobKey::fresh_id(), !given));
  NewKeys made{{std::move(job), key}};
  if (given || dry_run) return made;
  STAGE_ASSIGN(const age::Passphrase passphrase, keyring.ask_new_passphrase(vault.shown()));
  STAGE_ASSIGN(made.way_in, wrapped_for(passphrase, key));
  STAGE_TRY((WayIn{{made.way_in}}.open(passphrase)));
  return made;
}

Status write_keys(Store& store, FolderLock& lock, const NewKeys& made, Observer& observer,
                  const Cancel& cancel) {
  STAGE_TRY(lock.acquire(store.root));
  STAGE_ASSIGN(store.inventory, Inventory::take(store.place, store.root.path, cancel));
  if (is_in_use(store.inventory)) return held_by_another();
  // From here on this machine never writes there in the clear, however the run ends.
  STAGE_TRY(store.place.keyring().keep(made.keys.job));
  STAGE_TRY(store.place.set_pin({}));
  STAGE_TRY(StoreWriter(store, lock, observer).make_own_folders(cancel));
  if (made.way_in) {
    STAGE_TRY(write_way_in(store, kPassphraseName, *made.way_in, cancel));
    STAGE_ASSIGN(auto ways, read_ways_in(store.place.place(), store.root.path, cancel));
    if (ways[std::string(kPassphraseName)].copies != std::array{made.way_in, made.way_in})
      return Error{ErrorKind::damaged, "the key did not read back as it was written", "rerun"};
  }
  return write_label(store, cancel);
}

}  // namespace

Status refuse_own_names(const BackupRequest& request) {
  const BackupOptions& options = request.options;
  if ((!options.encrypt && !request.destination.is_encrypted()) ||
      (options.plain.empty() && options.packing != Packing::never))
    return {};
  return usage_error("in an encrypted backup, no file lies under its own name",
                     "leave out --plain and --pack never");
}

Status begin_encrypted(const BackupRequest& request, FolderLock& lock, Resolved& root,
                       Observer& observer, const Cancel& cancel) {
  Vault& vault = request.destination;
  if (vault.is_encrypted()) return {};
  STAGE_TRY(refuse_own_names(request));
  STAGE_TRY(refuse_misplaced(request, cancel));
  if (root.entry) {
    STAGE_ASSIGN(const Inventory inventory, Inventory::take(vault, root.path, cancel));
    if (is_in_use(inventory) && inventory.looks_encrypted) return vault.unlock(true, cancel);
    if (is_in_use(inventory))
      return Error{ErrorKind::guard, vault.shown() + " is a backup that is not encrypted",
                   "give --encrypt a new folder, and remove this one when that is complete"};
    STAGE_ASSIGN(const auto names, list_folder(vault, root.path, cancel));
    if (names && names->size() > (find_entry(*names, kOwnFolder) == nullptr ? 0 : 1))
      observer.on_note(vault.shown() + " has other files, which stay as they are, in the clear");
  }
  STAGE_ASSIGN(const NewKeys made, make_keys(vault, request.options.dry_run));
  vault.adopt(made.keys);
  if (request.options.dry_run) return {};
  STAGE_TRY(make_backup_folder(request, lock, root, cancel));
  Store store{vault, root};
  return write_keys(store, lock, made, observer, cancel);
}

Status unlock_to_write(const BackupRequest& request, const Resolved& root, Observer& observer,
                       const Cancel& cancel) {
  Vault& vault = request.destination;
  STAGE_TRY(root.entry ? vault.unlock(cancel) : vault.unlock(false, cancel));
  if (!vault.is_encrypted() || request.options.dry_run) return {};
  STAGE_ASSIGN(const std::optional<Pin> seen, vault.pin());
  Status kept = vault.keyring().keep(vault.keys()->job);
  if (kept && (!seen || seen->backup_id != vault.keys()->job.id)) kept = vault.set_pin({});
  if (!kept) observer.on_note(kept.error().message + "; the next run will need --key again");
  return {};
}

}  // namespace stage::backup
