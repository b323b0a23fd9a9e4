#pragma once

#include "sync/backup/backup_plan.hpp"
#include "sync/copy/copier.hpp"

namespace stage::backup {

/// A quick look at a backup, without its lock, for a place where requests are dear. It may miss
/// files, so it is good for one conclusion only: that a run has nothing to do.
class Glance {
public:
  Glance(Transport& place, const Resolved& root) : store_{place, root} {}
  Glance(const Glance&) = delete;
  ~Glance() { store_.place.look_closely(); }

  Status take(const Endpoints& ends);
  /// If so, it also reports what a run would have.
  bool shows_up_to_date(Tree& source, const BackupOptions& options, const Endpoints& ends);

private:
  Status read(const Endpoints& ends);
  bool needs_nothing(const BackupOptions& options, const Endpoints& ends);

  Store store_;
  Survey survey_;
  bool readable_ = false;
};

}  // namespace stage::backup
