#pragma once

#include "sync/backup/store.hpp"

namespace stage::backup {

struct CheckResult {
  std::uint64_t snapshots = 0;
  std::uint64_t versions = 0;
  std::uint64_t bytes_read = 0;
};

/// Reports what a loaded store lacks. With `read_data`, it also leaves a note in the backup for
/// each wrong copy, so that the next backup sends it again.
Status check(const Store& store, bool read_data, CheckResult& result, Observer& observer,
             const Cancel& cancel);

}  // namespace stage::backup
