#pragma once

#include "sync/packs/archive.hpp"
#include "sync/store/store.hpp"

// Where a version's content lies. Every command asks here.
namespace stage::backup {

struct StoredCopy {
  /// From best to worst.
  enum class State : std::uint8_t {
    there,
    doubted,  ///< A check once found it wrong. Only reading it shows whether it still is.
    damaged,  ///< Its size or its place's checksum says so.
    missing,
  };

  Stored::In in;
  State state;

  /// Below the backup's root.
  [[nodiscard]] Location location(const Store& store, const Version& version) const;
  /// Of the note that a check leaves if it finds this copy wrong.
  [[nodiscard]] std::string damage_note(const Store& store, const Version& version) const;
};

/// Its copies, the best first. A version that was not dropped has at least one, if a missing one.
/// `under_its_name` is the content that is known, or taken, to lie there.
std::vector<StoredCopy> locate(const Store& store, const Version& version,
                               std::optional<Digest> under_its_name);

/// Whether locate() finds a copy that is there, and in no doubt.
bool is_stored(const Store& store, const Version& version, std::optional<Digest> under_its_name);
/// The same, for content that can only be in versions.
bool is_in_versions(const Store& store, Digest digest, std::uint64_t size);

/// For an Archive, which reads the copies in turn until one has the right digest.
ArchivedItem archived(const Store& store, const Version& version,
                      std::optional<Digest> under_its_name);

/// Finds content in the packs by its digest, in 40 bytes for each.
class PackedContent {
public:
  void add(const Item& item, PackId pack, std::uint64_t offset);
  /// Once all have been added. It prefers a member of the item's own name, in the latest pack.
  std::optional<Stored> find(const Item& item);

private:
  struct Known {
    Digest digest;
    std::uint32_t name;
    PackId pack;
    std::uint64_t offset;

    auto operator<=>(const Known&) const = default;
  };

  std::deque<Known> known_;
  bool is_sorted_ = true;
};

}  // namespace stage::backup
