#pragma once

#include <optional>

#include "base/result.hpp"
#include "base/units.hpp"

namespace stage::cluster {

/// What a site asks of an area that goes to tape. Zero stands for no rule.
struct Tape {
  std::uint64_t piece = 50 * kGiB;  ///< The size of a shard there.
  std::uint64_t least_average = kGiB;
  std::uint64_t largest = 0;
  std::uint64_t most_files = 0;

  /// What a run adds.
  struct Load {
    std::uint64_t files = 0;
    std::uint64_t bytes = 0;
    std::uint64_t largest = 0;
    std::optional<std::uint64_t> shard_size;  ///< If it packs.
  };
  /// Fails as `guard` with the rule that it would break. `remedy` says how to keep them.
  [[nodiscard]] Status admit(const Load& load, const std::string& remedy) const;
};

}  // namespace stage::cluster
