#pragma once

#include "cli/commands/job_array.hpp"
#include "cli/syntax/filter_flags.hpp"
#include "sync/options.hpp"

namespace stage::cli {

/// The flags of push, pull, diff and verify, and what they come to.
struct TransferFlags {
  SyncOptions options;
  FilterFlags filter;
  JobArray array;
  bool dry_run = false;
  bool watch = false;
  bool all = false;
  std::optional<std::string> chmod;
  std::optional<std::string> times;
  std::optional<std::string> partition;
  std::optional<std::string> shard_size;
  std::optional<std::string> sums;

  /// Those that say what the source is: the filter, --unpack and --shard.
  std::vector<Flag> source_flags();
  /// With them, those that shape a plan.
  std::vector<Flag> plan_flags();
  /// With those, the ones of a command that writes.
  std::vector<Flag> copy_flags();

  /// Fills in `options`, and refuses flags that cannot go together.
  Status read(const Config& config);
};

}  // namespace stage::cli
