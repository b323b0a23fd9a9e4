#pragma once

#include <unordered_map>

#include "sync/backup/manifest.hpp"
#include "sync/packs/archive.hpp"
#include "sync/packs/packs.hpp"
#include "sync/scan/tree.hpp"

namespace stage::backup {

// Paths below a backup's root.
constexpr std::string_view kOwnFolder = ".stage";
constexpr std::string_view kSnapshots = ".stage/snapshots";
constexpr std::string_view kVersions = ".stage/versions";
constexpr std::string_view kPacks = ".stage/packs";
constexpr std::string_view kDamaged = ".stage/damaged";
constexpr std::string_view kAside = ".stage/aside";
constexpr std::string_view kLock = ".stage/lock";
constexpr std::string_view kUnfinished = ".stage/unfinished";

std::string version_path(Digest digest);
std::string pack_path(const Pack& pack);
/// The snapshot that a pack was written for, with which its name starts.
std::uint32_t snapshot_number_of(const Pack& pack);
/// The name of the note that says that the copy of `digest` at `path` is wrong.
std::string damage_note(std::string_view path, Digest digest);

struct SnapshotSummary {
  SnapshotId id;
  RunInfo run;
  std::uint64_t files = 0;
  std::uint64_t bytes = 0;
  std::optional<Error> damage;
};

/// What a backup's own folder holds, as read at one moment.
struct Store {
  Transport& place;
  Resolved root;
  /// All of the packs are about to be read, so more logins should start early.
  bool reads_everything = false;

  /// Every manifest file, in order.
  std::map<SnapshotId, Entry> manifest_files;
  /// The newest that can be read; number 0 if there is none.
  Manifest manifest;
  /// Newer ones that cannot.
  std::vector<Problem> damaged_manifests;
  std::optional<Entry> unfinished;
  std::map<Digest, Entry> versions;
  std::deque<Pack> packs;
  /// Above the newest manifest's, it shows that a manifest was never written, or was lost.
  std::uint32_t highest_pack_number = 0;
  std::unordered_map<Digest, std::vector<std::pair<const Pack*, const Member*>>, DigestHash> packed;
  std::set<std::string, std::less<>> damage_notes;
  /// Our temporary files, and indexes without a tar. Full paths.
  std::vector<std::string> litter;
  std::set<std::string_view> existing_folders;

  Status load(Observer& observer, const Cancel& cancel);
  void add_pack(Pack pack);

  [[nodiscard]] std::string at(std::string_view path) const;
  [[nodiscard]] std::uint32_t next_number() const;
  /// Whether data may be there that no manifest names.
  [[nodiscard]] bool may_hold_strays() const {
    return unfinished || !damaged_manifests.empty() || highest_pack_number > manifest.id.number;
  }

  [[nodiscard]] bool is_noted_damaged(std::string_view path, Digest digest) const;
  [[nodiscard]] bool has_version(const Item& item) const;
  [[nodiscard]] bool is_sound(const Pack& pack, const Member& member) const;
  /// With `same_path`, only if it was packed under the item's own name.
  [[nodiscard]] bool has_packed(const Item& item, bool same_path = false) const;
  /// Copies in versions and packs, not counting the one under its own name.
  [[nodiscard]] std::vector<Location> stored_copies(const Item& item) const;
  /// With every place where its content may lie. `newest` is the newest version of its path.
  [[nodiscard]] ArchivedItem archived(const Version& version, const Version& newest) const;

  Result<Manifest> read_manifest(SnapshotId id, const Cancel& cancel) const;
  /// Reads every snapshot, in its latest revision, all at once.
  Result<std::vector<SnapshotSummary>> summarize(const Cancel& cancel) const;
  /// The files under their own names.
  Result<Tree> scan_plain(Observer& observer, const Cancel& cancel) const;
};

/// Fails as `usage` unless the store has a snapshot, or the makings of one.
Status require_backup(const Store& store, const std::string& shown);

}  // namespace stage::backup
