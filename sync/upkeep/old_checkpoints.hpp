#pragma once

#include "sync/fates/shift.hpp"
#include "sync/store/catalog.hpp"

namespace stage::backup {

/// The rotated checkpoints, files or folders, that --keep-rotated lets go: all but the newest few
/// whole ones of each series.
class OldCheckpoints {
public:
  OldCheckpoints() = default;
  OldCheckpoints(const Catalog& catalog, const FateRules& rules, std::size_t kept_of_each);

  /// Whether this version of `history` was one of them, or lay in one.
  [[nodiscard]] bool covers(const History& history, const Version& version) const;

private:
  /// A name may be used again, so each goes with the last snapshot that had it.
  std::set<std::pair<std::string, std::uint32_t>> members_;
};

}  // namespace stage::backup
