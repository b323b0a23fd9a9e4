#pragma once

#include "sync/inside/alignment.hpp"
#include "sync/removal/remove.hpp"

namespace stage {

/// A file or link, held against the newest version that a backup has of it.
struct Confirmation {
  Doomed file;
  /// What this run's reading of each gave, in one form. Empty for one that could not be read.
  std::string here;
  std::string in_backup;
  std::string why_not;  ///< Empty if the two are the same.

  auto fields() { return std::tie(file, here, in_backup, why_not); }
};

/// For each of `all` that is not a folder, in that order. `ends` go from its place to the backup's.
Result<Spool<Confirmation>> confirm_saved(const Spool<Doomed>& all, const backup::Store& store,
                                          const Alignment& alignment, const Endpoints& ends);

}  // namespace stage
