#pragma once

#include <cstdint>
#include <string>

namespace stage::simulation {

/// Thrown when a promise is broken. The text names the seed, the step and the fault.
struct Broken {
  std::string what;
};

struct Told {
  std::uint64_t runs = 0;
  /// A digest of every step and outcome, which is the same whenever the seed is.
  std::string trace;
};

/// A folder is copied, both sides change, and the next `--delete` meets each fault at each step.
Told simulate_copy(std::uint64_t seed);
/// Likewise for a second backup, then a prune, then a restore.
Told simulate_backup(std::uint64_t seed);

}  // namespace stage::simulation
