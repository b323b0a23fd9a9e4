#pragma once

#include "sync/inside/container.hpp"
#include "sync/restore/view.hpp"

namespace stage {

/// How one file or link differs between two snapshots. It is in at least one.
struct Difference {
  std::optional<backup::Version> before;
  std::optional<backup::Version> after;

  auto fields() { return std::tie(before, after); }
};

struct Changes {
  std::uint32_t from = 0;  ///< 0 stands for the time before the first snapshot.
  std::uint32_t to = 0;
  Spool<Difference> differences;
};

/// Of the backup's part. `to` is the newest unless given, and `from` the one before `to`. A new
/// time alone is no difference.
Result<Changes> changes_between(const Container& backup, const std::optional<backup::When>& from,
                                const std::optional<backup::When>& to, Observer& observer,
                                const Cancel& cancel);

}  // namespace stage
