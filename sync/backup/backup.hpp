#pragma once

#include "sync/backup/manifest.hpp"
#include "sync/scan/scope.hpp"
#include "sync/state/ledger_keeper.hpp"

namespace stage::backup {

enum class Packing { automatic, always, never };

struct BackupOptions {
  Filter filter;
  Packing packing = Packing::automatic;
  IgnoreRules plain;  ///< What these rules match is kept out of packs.
  std::optional<std::size_t> keep_versions;
  bool dry_run = false;
  std::uint64_t bytes_per_second = 0;
  /// A refusal is only a note, as a backup sends what fits.
  Admission admit;
  /// The files that a purge is about to take, which go first.
  std::function<bool(std::string_view path, const Entry&)> is_at_risk;
  bool only_at_risk = false;
  /// How often a long run writes a manifest of what it has sent so far.
  Millis partial_interval{180'000};
};

struct BackupRequest {
  Transport& source;
  Resolved from;  ///< A folder.
  std::string source_name;
  Transport& destination;
  Resolved to;
  const BackupOptions& options;
  State state;
};

/// Filled in as the run goes, so that it is right however the run ends.
struct BackupResult {
  std::optional<std::uint32_t> snapshot;
  std::uint64_t packs_written = 0;
  ByName<std::uint64_t> packed_folders;
  std::vector<Item> gone;
  /// Of those that are gone: the paths whose files have turned up under another.
  ByName<std::string> moved_to;
  bool gone_names_reused = false;
  std::uint64_t versions_dropped = 0;
};

Status back_up(const BackupRequest& request, BackupResult& result, Observer& observer,
               const Cancel& cancel);

}  // namespace stage::backup
