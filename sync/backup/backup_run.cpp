#include "sync/backup/backup_run.hpp"

#include "base/paths.hpp"

namespace stage::backup {

void BackupRun::landed(const Upload& upload, const Item& item, const Stored& stored) {
  const bool has_only_grown = upload.starts_as_before && item.stamp.size > upload.size_before();
  const Update update = record(upload.history, item, stored, rules->moment, has_only_grown);
  const bool is_cut =
      wholeness_after(upload.history, item.stamp.size, item.wholeness) == Wholeness::cut;
  if (is_cut) ends.observer.on_problem(cut_file(upload.path));
  ends.observer.on_effect(upload.effect(item.stamp.size));
  const std::lock_guard guard(mutex);
  plan.changes.add(update, Kind::file);
  // A pack bears its snapshot's number, even if it only repairs an earlier one.
  plan.changes.need_a_snapshot = true;
  may_leave_garbage |= is_cut || has_only_grown;
  // The source's clock may be behind ours.
  const bool is_fresh =
      item.stamp != upload.entry.stamp || item.stamp.mtime.seconds > started - kMinute;
  if (const auto repository =
          is_fresh ? git::repository_of(upload.path, repositories) : std::nullopt)
    stirred_repositories.emplace(*repository);
}

void BackupRun::report(const Problem& problem) {
  ends.observer.on_problem(problem);
  const std::lock_guard guard(mutex);
  // An object that has vanished may have gone into a new pack.
  if (const auto repository = git::repository_of(problem.path, repositories))
    (problem.is_failure() ? lacking_repositories : stirred_repositories).emplace(*repository);
}

void BackupRun::report_unreadable(const std::string& path, const Error& cause) {
  report(unreadable_source(path, cause));
}

bool BackupRun::leave_to_databases(const Upload& upload) {
  if (!is_a_database(ends.source, join_path(request.from.path, upload.path), ends.cancel))
    return false;
  plan.databases[upload.path] = {
      upload.entry, upload.mode, upload.is_hidden, {{upload.path, std::nullopt}}};
  return true;
}

void BackupRun::fail(const Upload& upload, const Error& cause) {
  report({Problem::What::failed, upload.path, cause});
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
