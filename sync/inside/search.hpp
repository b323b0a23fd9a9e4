#pragma once

#include "sync/inside/container.hpp"

namespace stage {

struct Match {
  backup::Version version;
  /// A snapshot that gives it back. 0 in shards.
  std::uint32_t snapshot = 0;

  auto fields() { return std::tie(version, snapshot); }
};

/// Every kept version of the files and links that a glob matches, or whose folder it does. Only the
/// container's part is looked at.
Result<Spool<Match>> search(Transport& place, const Container& container,
                            const std::vector<std::string>& globs, Observer& observer,
                            const Cancel& cancel);

}  // namespace stage
