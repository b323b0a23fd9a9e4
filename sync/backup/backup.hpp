#pragma once

#include "base/records.hpp"
#include "sync/fates/shift.hpp"
#include "sync/scan/scope.hpp"
#include "sync/state/folder_lock.hpp"
#include "sync/state/ledger_keeper.hpp"
#include "sync/upkeep/retention.hpp"
#include "sync/upkeep/standing.hpp"

namespace stage::backup {

enum class Packing { automatic, always, never };

struct BackupOptions {
  Filter filter;
  Packing packing = Packing::automatic;
  IgnoreRules plain;  ///< What these rules match is kept out of packs.
  std::optional<std::size_t> keep_versions;
  /// For a prune that follows the run, if it would drop anything.
  Retention retention;
  std::string tag;
  bool checksum = false;  ///< No stamp is trusted.
  bool dry_run = false;
  bool encrypt = false;             ///< A new backup is to be encrypted.
  bool compresses_versions = true;  ///< See compress_versions().
  std::uint64_t bytes_per_second = 0;
  /// A refusal is only a note, as a backup sends what fits.
  Admission admit;
  /// The files that a purge is about to take, which go first.
  std::function<bool(std::string_view path, const Entry&)> is_at_risk;
  bool only_at_risk = false;
  FateRules fates;
  /// Says which files and folders are to stay as the last snapshot had them, there or not.
  std::function<bool(std::string_view path, const Entry* found)> passes_over;
  /// Nothing but the job takes a young file away, so any that goes is retired.
  bool removals_are_meant = false;
  /// How often a long run writes a manifest of what it has sent so far.
  Millis partial_interval{180'000};
};

struct BackupRequest {
  Transport& source;
  Resolved from;  ///< A folder.
  std::string source_name;
  Vault& destination;
  Resolved to;
  const BackupOptions& options;
  State state;
  /// A host as it stands in the names of sources, if it can be reached without a login. Else null.
  std::function<Transport*(std::string_view host)> reach;
  /// The backup's lock, if the caller holds it.
  FolderLock* held_lock = nullptr;
  /// What the backup held when the caller last saw it, which may spare counting.
  Standing::Holdings last_holdings;
};

struct PackedFolder {
  std::string path;
  std::uint64_t files = 0;

  auto fields() { return std::tie(path, files); }
};

/// It is right however the run ends.
struct BackupResult {
  std::optional<std::uint32_t> snapshot;
  bool is_tagged = false;  ///< Only a run that finishes is.
  std::uint64_t packs_written = 0;
  Spool<PackedFolder> packed_folders;
  /// The files and links that have gone since the last finished run.
  Spool<Departure> gone;
  /// Of the files that went when most of the source did, those that are still lost.
  std::uint64_t standing_loss = 0;
  /// A file on this machine that is there for as long as there are any. Empty if there is none.
  std::string sign_of_loss;
  bool holds_no_files = false;
  bool is_begun_anew = false;  ///< This machine had written to it, and it was gone.
  std::string earlier_source;  ///< If it is another than this run's.
  bool gone_names_reused = false;
  std::uint64_t versions_dropped = 0;
  bool needs_a_prune = false;
  std::optional<Standing> standing;  ///< After a run that finished.
};

/// Makes the backup's folder, which `root` is to be, no more open than the source.
Status make_backup_folder(const BackupRequest& request, FolderLock& lock, Resolved& root,
                          const Cancel& cancel);

Status back_up(const BackupRequest& request, BackupResult& result, Observer& observer,
               const Cancel& cancel);

}  // namespace stage::backup
