#pragma once

#include "sync/backup/backup_plan.hpp"
#include "sync/copy/copier.hpp"

namespace stage::backup {

/// A backup as read from its place's quick view, without the lock. The view may miss files, so this
/// is good for one conclusion only: that a run has nothing to do.
class Glance {
public:
  /// Takes none if the place has no quick view, or the backup cannot be read from it. Fails only
  /// with what ends the run: other trouble is for the full reading to report.
  Status take(Transport& place, const Resolved& root, const Endpoints& ends);
  [[nodiscard]] bool was_taken() const { return store_ != nullptr; }
  /// If so, it also reports what a run would have.
  bool shows_up_to_date(Tree& source, const BackupOptions& options, const Endpoints& ends);
  /// Frees its memory.
  void discard();

private:
  Status read(Transport& place, const Resolved& root, const Endpoints& ends);
  bool needs_nothing(const BackupOptions& options, const Endpoints& ends);

  std::unique_ptr<Transport> view_;
  std::unique_ptr<Store> store_;
  Survey survey_;
};

}  // namespace stage::backup
