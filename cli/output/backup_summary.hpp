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

  void print(Console& console, bool finished) const;
  void describe(Json& document) const;
};

/// "lost", or how it was retired.
std::string fate_in_a_word(const backup::Version& gone);

}  // namespace stage::cli
