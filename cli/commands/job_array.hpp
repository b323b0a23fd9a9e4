#pragma once

#include "cli/context.hpp"
#include "sync/scan/scope.hpp"

namespace stage::cli {

/// The value of --shard.
Result<Partition> parse_partition(const std::string& text);

/// A push or pull as a Slurm job array, and a last job that verifies the whole.
struct JobArray {
  std::optional<std::string> size;
  std::vector<std::string> sbatch;
  /// The ids, once submitted.
  std::string array_job;
  std::string final_job;

  std::vector<Flag> flags();
  /// `copy` is the syntax of the command as it was typed, with its flags' values.
  Status submit(const Syntax& copy, const std::vector<std::string>& operands, bool dry_run,
                Context& context);
};

}  // namespace stage::cli
