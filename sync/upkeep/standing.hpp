#pragma once

#include "sync/store/store.hpp"

namespace stage::backup {

/// How a backup is doing.
struct Standing {
  std::string source;
  /// When the last run finished, whether or not it had anything to send. 0 for never.
  std::int64_t saved_at = 0;
  std::optional<Visit> last_check;
  /// By the manifests, and by the notes that checks have left.
  bool is_damaged = false;

  /// Links count as files.
  struct Holdings {
    std::uint64_t manifest = 0;  ///< The id of the one that they were counted in.
    std::uint64_t files = 0;
    std::uint64_t bytes = 0;
    std::uint64_t lost = 0;
    std::uint64_t lost_with_most = 0;  ///< Of those.
  } holdings;
};

/// Counting takes a pass over the catalog, unless `known` is of the same manifest.
Standing standing_of(const Store& store, const Standing::Holdings& known = {});

/// The same at the end of a run of `backup`. If that made no snapshot, a mark says that it was
/// here.
Standing standing_after_a_run(const Store& store, const Standing::Holdings& known,
                              const Cancel& cancel);

}  // namespace stage::backup
