#pragma once

#include "sync/backup/backup_run.hpp"

// A repository in a backup must have every object that its refs name.

namespace stage::backup {

/// Takes the refs of each repository that lacks an object out of `refs`, and reports them.
void hold_back_refs(BackupRun& run, Uploads& refs);

/// A ref that was read after a commit names objects that the listing lacked. Git writes objects
/// first, so a listing that is made now has them all. This plans for those that the catalog lacks.
Result<BackupPlan> plan_late_objects(BackupRun& run, const Tree& plain);

}  // namespace stage::backup
