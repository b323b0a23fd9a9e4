#include "sync/backup/backup_run.hpp"

#include "base/paths.hpp"

namespace stage::backup {

void BackupRun::landed(const Upload& upload, const Item& item, const Stored& stored) {
  const Update update = record(upload.history, item, stored, moment);
  ends.observer.on_effect(upload.effect(item.stamp.size));
  const std::lock_guard guard(mutex);
  plan.changes.add(update, Kind::file);
  // A pack bears its snapshot's number, even if it only repairs an earlier one.
  plan.changes.need_a_snapshot = true;
}

void BackupRun::fail(const Upload& upload, const Error& cause) const {
  ends.observer.on_problem({Problem::What::failed, upload.path, cause});
}

void BackupRun::note_no_space(const Error& cause) {
  const std::lock_guard guard(mutex);
  why_out_of_space = cause.message;
}

const Error* BackupRun::why_no_folder_for(std::string_view path) const {
  for (; !unmade_folders.empty() && !path.empty(); path = parent_of(path)) {
    if (const Error* cause = find_named(unmade_folders, path)) return cause;
  }
  return nullptr;
}

}  // namespace stage::backup
