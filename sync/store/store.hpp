#pragma once

#include "sync/copy/copier.hpp"
#include "sync/scan/tree.hpp"
#include "sync/store/catalog.hpp"
#include "sync/store/inventory.hpp"
#include "sync/vault/vault.hpp"

namespace stage::backup {

/// How much of a backup of version 1 is read. There, each snapshot takes a whole manifest.
enum class Depth { newest_snapshot, all_snapshots };

/// A backup, as read at one moment.
struct Store {
  Vault& place;
  Resolved root;
  /// All of the packs are about to be read, so more logins should start early.
  bool reads_everything = false;

  Inventory inventory;
  Catalog catalog;
  bool is_version_1 = false;
  /// For the manifests that are lost or damaged in one of their two files, by serial number.
  std::map<std::uint32_t, Problem> flaws;
  /// For those that are in both, so that the catalog lacks their rows.
  std::map<std::uint32_t, Problem> losses;
  /// The manifests that are in use, and have only one sound file.
  std::set<std::uint32_t> weak_manifests;

  /// Reads the manifests. What a stopped run has sent is for take_up_strays(). Fails as `guard` if
  /// the backup is encrypted, and lacks a manifest that this machine has seen.
  Status load(Depth depth, const Cancel& cancel);
  /// Whether a writer has been at work since the inventory was taken.
  [[nodiscard]] Result<bool> has_moved_on(const Cancel& cancel) const;

  [[nodiscard]] std::string at(std::string_view path) const;
  /// What the manifest, index or mark at `path` is called in this backup.
  [[nodiscard]] std::string table(std::string path) const;
  /// Below the root. It reads as a plain tar.
  [[nodiscard]] std::string tar_path(PackId pack) const;
  [[nodiscard]] Snapshots snapshots() const { return catalog.annals().snapshots; }
  /// 0 if there is none.
  [[nodiscard]] std::uint32_t newest_snapshot() const;
  /// Whether it has a snapshot, or the makings of one.
  [[nodiscard]] bool exists() const;

  /// The files under their own names.
  Result<Tree> scan_plain(Observer& observer, const Cancel& cancel) const;
};

/// Fails as `usage` unless the store exists.
Status require_backup(const Store& store, const std::string& shown);

/// One whose spare serves is a note, and any other a problem.
void report_lost_manifests(const Store& store, Observer& observer);

Problem damaged_snapshot(std::uint32_t number);

/// What to say of a manifest's file that cannot be used.
Problem unusable_manifest(std::string path, const Error& cause);

}  // namespace stage::backup
