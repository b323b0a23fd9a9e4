#pragma once

#include "sync/backup/backup_run.hpp"

namespace stage::backup {

/// A ref that was read after a commit names objects that the listing lacked. Git writes objects
/// first, so a listing that is made now has them all. This plans for those that the catalog lacks.
Result<BackupPlan> plan_late_objects(BackupRun& run, const Tree& plain);

}  // namespace stage::backup
