#pragma once

#include "cli/output/report.hpp"
#include "places/place.hpp"
#include "sync/backup/backup.hpp"

namespace stage::cli {

/// What a backup was asked, and what came of it.
struct BackupSummary {
  const Place& source;
  const Place& destination;
  const backup::BackupOptions& options;
  const backup::BackupResult& result;
  const Tally& tally;
  /// Null unless the backup is encrypted.
  std::shared_ptr<const backup::Keys> keys;

  void print(Console& console, bool finished) const;
  void describe(Json& document) const;
};

/// "lost", or how it was retired.
std::string fate_in_a_word(const backup::Version& gone);
/// "live", "replaced" or "gone".
const char* state_of(const backup::Version& version);
std::string size_or_kind(const backup::Item& item);
void describe_version(const backup::Version& version, Json& item);

}  // namespace stage::cli
