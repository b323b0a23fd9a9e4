#pragma once

#include "sync/store/reading.hpp"
#include "sync/upkeep/standing.hpp"

namespace stage::backup {

struct CheckRequest {
  BackupFolder backup;
  bool read_data = false;
  std::uint64_t bytes_per_second = 0;
  /// Where the progress of reading the data is kept.
  std::string state_folder;
};

/// It is right however the run ends.
struct CheckResult {
  std::uint64_t snapshots = 0;
  std::uint64_t versions = 0;
  std::uint64_t bytes_read = 0;
  std::uint64_t bytes_to_read = 0;
  std::optional<Standing> standing;  ///< If it came to its end.
};

/// Reports what a backup lacks.
Status check(const CheckRequest& request, CheckResult& result, Observer& observer,
             const Cancel& cancel);

}  // namespace stage::backup
