#include "sync/vault/vault.hpp"

#include "base/paths.hpp"
#include "base/text.hpp"
#include "sync/keys/unlock.hpp"
#include "sync/vault/pack_reading.hpp"
#include "sync/vault/sealing.hpp"

namespace stage::backup {

struct Vault::Known {
  const std::string root;
  const std::string where;  ///< See Keyring::pin_at().
  const std::shared_ptr<Keyring> keyring;
  std::string shown;
  bool insists = false;
  bool is_adopted = false;

  std::mutex mutex;
  std::shared_ptr<const Keys> keys;
  PackShapes shapes;

  void set_keys(Keys found) {
    const std::lock_guard lock(mutex);
    keys = std::make_shared<const Keys>(std::move(found));
  }
};

Vault::Vault(Transport& place, std::string root, std::string shown,
             std::shared_ptr<Keyring> keyring)
    : RelayedTransport(place) {
  std::string where = place.identity() + ':' + root;
  known_.reset(new Known{std::move(root), std::move(where),
                         keyring ? std::move(keyring) : std::make_shared<Keyring>(),
                         std::move(shown)});
}

Vault Vault::through(Transport& view) const { return {view, known_}; }

Vault Vault::beside(const std::string& root) const {
  return {next_, root, printable(root), known_->keyring};
}

const Keyring& Vault::keyring() const { return *known_->keyring; }
const std::string& Vault::shown() const { return known_->shown; }
void Vault::show_as(std::string shown) const { known_->shown = std::move(shown); }
void Vault::insist_on_given_key() const { known_->insists = true; }

Status Vault::unlock(const Cancel& cancel) const {
  if (is_encrypted()) return {};
  bool has_a_sign = false;
  const auto seen = [&has_a_sign](std::size_t, const Result<Outcome>& found) {
    has_a_sign |= static_cast<bool>(found);
  };
  STAGE_TRY(next_.apply({Change::inspect(join_path(known_->root, kRecipe)),
                         Change::inspect(join_path(known_->root, kKeys))},
                        seen, cancel));
  return unlock(has_a_sign, cancel);
}

Status Vault::unlock(bool looks_encrypted, const Cancel& cancel) const {
  if (is_encrypted()) return {};
  STAGE_ASSIGN(const std::optional<Pin> seen, keyring().pin_at(known_->where));
  if (!looks_encrypted && seen)
    return Error{ErrorKind::guard,
                 shown() + " was an encrypted backup, which has gone or was replaced",
                 "nothing was read or written; backup --encrypt begins it anew, and stage key "
                 "forget " +
                     shown() + " lets a plain one be there"};
  if (!looks_encrypted && known_->insists && keyring().given())
    return usage_error(shown() + " is not an encrypted backup",
                       "leave out --key; only --encrypt begins one, in a new folder");
  if (!looks_encrypted) return {};
  const Unlocker unlocker{next_, known_->root, shown(), keyring(), cancel};
  STAGE_ASSIGN(Keys found, unlocker.unlock(seen, known_->insists));
  known_->set_keys(std::move(found));
  return {};
}

void Vault::adopt(Keys keys) const {
  known_->is_adopted = true;
  known_->set_keys(std::move(keys));
}

Status Vault::require_content(std::string_view work, const Cancel& cancel) const {
  if (reads_content()) return {};
  const Unlocker unlocker{next_, known_->root, shown(), keyring(), cancel};
  STAGE_ASSIGN(Keys found, unlocker.with_backup_key(keys()->job, work));
  known_->set_keys(std::move(found));
  return {};
}

std::shared_ptr<const Keys> Vault::keys() const {
  const std::lock_guard lock(known_->mutex);
  return known_->keys;
}

bool Vault::reads_content() const {
  const auto held = keys();
  return !held || held->backup_key;
}

PackForm Vault::pack_form() const {
  const auto held = keys();
  return {true, held ? std::optional(held->job.recipient) : std::nullopt};
}

Result<std::optional<Pin>> Vault::pin() const {
  if (known_->is_adopted) return {std::nullopt};
  return keyring().pin_at(known_->where);
}

Status Vault::set_pin(const Lineage& lineage) const {
  Pin pin{keys()->job.id};
  if (!lineage.empty()) std::tie(pin.serial, pin.manifest_id) = *lineage.rbegin();
  STAGE_TRY(keyring().set_pin(known_->where, pin));
  known_->is_adopted = false;
  return {};
}

Status Vault::remove_pin() const { return keyring().remove_pin(known_->where); }

void Vault::learn(PackId pack, std::shared_ptr<const PackShape> shape) const {
  const std::lock_guard lock(known_->mutex);
  if (shape) known_->shapes.emplace(pack, std::move(shape));
}

std::shared_ptr<const PackShape> Vault::shape_of(PackId pack) const {
  const std::lock_guard lock(known_->mutex);
  const auto found = known_->shapes.find(pack);
  return found == known_->shapes.end() ? nullptr : found->second;
}

Capabilities Vault::capabilities() const {
  Capabilities there = next_.capabilities();
  if (is_encrypted()) there.holes = there.copies = there.copies_parts = there.borrows = false;
  return there;
}

Status Vault::get(Queue<ReadRequest>& files, ReadSink& sink, const Cancel& cancel) {
  const auto held = keys();
  const PackForm form = pack_form();
  const std::string packs = join_path(known_->root, kPacks);
  ReadRouter router(next_, sink.read_ahead());
  const auto start = [&](ReadRequest request) {
    if (parent_of(request.path) != packs || !is_a_compressed_pack(request.path)) {
      auto reader =
          held ? unsealer(held->job, request.path, sink) : std::shared_ptr<ReadSink>(known_, &sink);
      return router.send(std::move(request), std::move(reader));
    }
    const PackId id = PackId::of_file(request.path).value_or(PackId());
    CompressedPack pack{join_path(packs, id.name()), form, shape_of(id)};
    if (held && held->backup_key) pack.key = {held, &*held->backup_key};
    if (!pack.shape)
      return sink.on_end(request.job, Error{ErrorKind::damaged, "its index is lost"});
    if (held && !pack.key)
      return sink.on_end(request.job, Error{ErrorKind::denied, "only the backup key opens it"});
    read_pack(std::move(pack), request, sink, router);
  };
  return router.run(files, start, cancel);
}

Status Vault::put(Queue<Piece>& pieces, WriteSink& sink, const Cancel& cancel) {
  const auto held = keys();
  return held ? put_sealed(next_, held->job, pieces, sink, cancel)
              : next_.put(pieces, sink, cancel);
}

}  // namespace stage::backup
