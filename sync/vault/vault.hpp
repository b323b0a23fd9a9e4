#pragma once

#include "sync/keys/keyring.hpp"
#include "sync/packs/shape.hpp"
#include "sync/relayed_transport.hpp"
#include "sync/store/layout.hpp"
#include "sync/store/manifest.hpp"

namespace stage::backup {

/// A place, as the code of one backup in it sees it. Each pack reads as a plain tar. If the backup
/// is encrypted, all else is sealed on its way in and opened on its way out, so that nothing can
/// be written in the clear or be believed unchecked.
class Vault final : public RelayedTransport {
public:
  /// Without a keyring, it knows no key.
  Vault(Transport& place, std::string root, std::string shown, std::shared_ptr<Keyring> keyring);

  /// The same backup, through a view of its place.
  [[nodiscard]] Vault through(Transport& view) const;
  /// Another one in the same place.
  [[nodiscard]] Vault beside(const std::string& root) const;

  /// With the files as they are stored.
  [[nodiscard]] Transport& place() const { return next_; }
  [[nodiscard]] const Keyring& keyring() const;
  [[nodiscard]] const std::string& shown() const;
  void show_as(std::string shown) const;
  /// The user has named this very backup, so a key that was given must be its key.
  void insist_on_given_key() const;

  /// Finds out whether it is encrypted, and if so its keys. This must come before any write.
  Status unlock(const Cancel& cancel) const;
  /// The same, for a caller that has looked.
  Status unlock(bool looks_encrypted, const Cancel& cancel) const;
  /// Takes these keys, whatever is there or was: for a backup that is begun, or is made a copy.
  void adopt(Keys keys) const;
  /// `work`, such as "a restore", is going to read content.
  Status require_content(std::string_view work, const Cancel& cancel) const;

  /// Null unless it is encrypted.
  [[nodiscard]] std::shared_ptr<const Keys> keys() const;
  [[nodiscard]] bool is_encrypted() const { return keys() != nullptr; }
  [[nodiscard]] bool reads_content() const;
  /// For new packs.
  [[nodiscard]] PackForm pack_form() const;

  /// What this machine has seen here, of the backup whose keys these are.
  [[nodiscard]] Result<std::optional<Pin>> pin() const;
  /// `lineage` is that of its newest manifest.
  Status set_pin(const Lineage& lineage) const;
  /// Fails as `not_found` if there is none.
  Status remove_pin() const;

  /// The first that is given for a pack counts.
  void learn(PackId pack, std::shared_ptr<const PackShape> shape) const;
  /// Null for a plain tar, and for a pack that no manifest or index has told of.
  [[nodiscard]] std::shared_ptr<const PackShape> shape_of(PackId pack) const;

  [[nodiscard]] Capabilities capabilities() const override;
  Status get(Queue<ReadRequest>& files, ReadSink& sink, const Cancel& cancel) override;
  Status put(Queue<Piece>& pieces, WriteSink& sink, const Cancel& cancel) override;

private:
  struct Known;
  Vault(Transport& place, std::shared_ptr<Known> known)
      : RelayedTransport(place), known_(std::move(known)) {}

  std::shared_ptr<Known> known_;
};

}  // namespace stage::backup
