#pragma once

#include <mutex>

#include "sync/sums/check_sums.hpp"
#include "sync/sync.hpp"

namespace stage {

/// Holds a copy to a list of its source's checksums. Files go by the paths that reports show.
class CheckedCopy {
public:
  CheckedCopy(const SyncRequest& request, Observer& observer, const Cancel& cancel)
      : request_(request), observer_(observer), cancel_(cancel) {}

  Status match(const SumList& list);

  // These two are safe from any thread.
  /// Empty if the list does not have it.
  [[nodiscard]] std::optional<Algorithm> algorithm_for(const std::string& path) const;
  /// For a file that has been read on its way. Fails unless `hex` is the list's.
  Status admit(const std::string& path, const std::string& hex);

  /// Reads, at the destination, the listed files that did not pass by: those that were there
  /// already, or went into shards. It names any that neither side has.
  Status check_the_rest();

private:
  struct Side {
    SummedFiles files;
    Spool<backup::ArchivedItem> listed;
  };
  Result<Side> list_side(Transport& place, Resolved Mapping::*side, bool is_packed) const;

  const SyncRequest& request_;
  Observer& observer_;
  const Cancel& cancel_;
  FilesAtHand source_;
  ByName<Sum> expected_;
  std::mutex mutex_;
  HashSet judged_;
};

}  // namespace stage
