#include "sync/backup/send_plain.hpp"

#include <algorithm>

#include "base/paths.hpp"
#include "sync/backup/lone_pass.hpp"
#include "sync/backup/plain_pass.hpp"
#include "sync/safety/checks.hpp"
#include "sync/store/plain_files.hpp"

namespace stage::backup {
namespace {

Status make_plain_folders(BackupRun& run) {
  const auto failed = [&run](const std::string& path, const Error& cause) {
    run.unmade_folders.emplace(path, cause);
  };
  for (auto next = std::exchange(run.plan.folders_to_make, {}).read(); next.front() != nullptr;) {
    std::vector<NewFolder> folders = next.take(kPathsAtOnce);
    std::erase_if(folders, [&run](const NewFolder& folder) {
      return run.why_no_folder_for(folder.path) != nullptr;
    });
    STAGE_TRY(run.writer.make_folders(folders, failed, run.ends.cancel));
  }
  return {};
}

/// Reports those that cannot be sent, and makes room for the versions that the others replace.
Status prepare(BackupRun& run, std::vector<Sending>& batch) {
  std::map<Digest, std::uint64_t> bound_for_versions;
  for (Sending& upload : batch) {
    if (const Error* cause = upload.is_hidden ? nullptr : run.why_no_folder_for(upload.path)) {
      run.fail(upload, cause->within("cannot make its folder in the backup"));
      upload.done = true;
    } else if (upload.predecessor) {
      bound_for_versions.emplace(*upload.predecessor->digest, upload.predecessor->entry.stamp.size);
      if (const Version* live = live_version(upload.history); live != nullptr && live->is_cut())
        bound_for_versions.emplace(live->digest, live->stamp.size);
    }
  }
  return clear_spoiled_versions(run.writer, bound_for_versions, run.ends.cancel);
}

std::vector<Sending*> left_to_send(std::vector<Sending>& batch) {
  std::vector<Sending*> left;
  for (Sending& upload : batch) {
    if (!upload.done) left.push_back(&upload);
  }
  return left;
}

/// Says whether all fitted.
Result<bool> try_sending(BackupRun& run, std::vector<Sending*> uploads, bool last_try) {
  const auto named =
      std::stable_partition(uploads.begin(), uploads.end(), std::mem_fn(&Sending::is_hidden));
  STAGE_ASSIGN(const bool hidden_fit, send_in_lone_packs(run, {uploads.begin(), named}, last_try));
  STAGE_ASSIGN(const bool named_fit, send_under_own_names(run, {named, uploads.end()}, last_try));
  return hidden_fit && named_fit;
}

/// Files that are written side by side can all fail where one would fit, so these go in turn.
Result<bool> send_what_fits(BackupRun& run, const std::vector<Sending*>& uploads) {
  for (auto next = uploads.begin(); next != uploads.end();) {
    std::vector<Sending*> few{*next++};
    for (std::uint64_t bytes = few[0]->entry.stamp.size; next != uploads.end() && few.size() < 64;
         few.push_back(*next++)) {
      bytes += (*next)->entry.stamp.size;
      if (bytes > 256 * kKiB) break;
    }
    STAGE_ASSIGN(const bool fitted, try_sending(run, std::move(few), true));
    if (!fitted) return false;
  }
  return true;
}

/// Whether all of it fitted.
Result<bool> send_batch(BackupRun& run, std::vector<Sending>& batch) {
  STAGE_TRY(prepare(run, batch));
  for (const bool last_try : {false, true}) {
    for (Sending& upload : batch) {
      if (last_try && !upload.done && upload.database.empty())
        upload.done = run.leave_to_databases(upload);
    }
    const std::vector<Sending*> uploads = left_to_send(batch);
    if (uploads.empty()) break;
    if (last_try && !run.ends.cancel.sleep_until(Steady::now() + kRest)) return cancelled_error();
    // The small ones land before a large one can take their room.
    const auto large = std::ranges::partition_point(
        uploads, [](const Sending* upload) { return upload->entry.stamp.size < kSmallFile; });
    for (std::vector<Sending*> group :
         {std::vector(uploads.begin(), large), std::vector(large, uploads.end())}) {
      STAGE_ASSIGN(const bool fitted, try_sending(run, std::move(group), last_try));
      if (!fitted) return send_what_fits(run, left_to_send(batch));
    }
  }
  return true;
}

}  // namespace

Result<bool> send_together(BackupRun& run, std::vector<Sending> batch) {
  STAGE_ASSIGN(const bool fits, send_batch(run, batch));
  run.out_of_space |= !fits;
  for (const Sending* upload : left_to_send(batch)) run.unfitted.add(upload->path);
  return fits;
}

Status send_plain(BackupRun& run, const Spool<PlainUpload>& uploads) {
  if (uploads.empty()) return {};
  STAGE_TRY(run.marked.get());
  STAGE_TRY(make_plain_folders(run));
  Cursor<PlainUpload> next = uploads.read();
  for (bool fits = true; fits && next.front() != nullptr;) {
    std::vector<Sending> batch;
    for (PlainUpload& upload : next.take(kPathsAtOnce)) batch.push_back({std::move(upload)});
    STAGE_ASSIGN(fits, send_together(run, std::move(batch)));
  }
  for (const PlainUpload& upload : next) run.unfitted.add(upload.path);
  return {};
}

}  // namespace stage::backup
