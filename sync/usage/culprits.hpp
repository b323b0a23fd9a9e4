#pragma once

#include <optional>

#include "sync/usage/usage.hpp"

namespace stage {

/// Which of the two limits of a quota is in view.
enum class Heavy : std::uint8_t { either, bytes, files };

double share_of(const Amount& part, const Amount& whole, Heavy by);

struct Culprit {
  const Weight* weight;
  const Weight* shown_under;  ///< The nearest above it that is shown too.
  std::size_t depth = 0;      ///< Among those.
};

/// As a tree, the heaviest first. With a `depth` that is every folder down to it. Otherwise it is
/// what fits on a screen, however deep it lies.
std::vector<Culprit> find_culprits(const Usage& usage, Heavy by, std::optional<std::size_t> depth);

/// The outermost folders that can be made again, summed up by what they are.
std::map<std::string, Amount> remakeable_in(const Usage& usage);

/// What would free the most, with a bias for what costs its owner the least.
struct Remedy {
  enum class What : std::uint8_t { remove, remove_saved, pack };
  What what;
  const Weight* folder;
};
/// Folders with a file that is newer than `in_use_since` are only named if they can be made again.
std::optional<Remedy> best_remedy(const Usage& usage, Heavy by, std::int64_t in_use_since);

}  // namespace stage
