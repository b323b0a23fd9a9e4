#include "exec/out/output.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <filesystem>

#include "base/local_time.hpp"
#include "base/paths.hpp"
#include "base/text.hpp"
#include "sync/backup/encryption.hpp"
#include "sync/backup/misplaced.hpp"
#include "sync/reconnect.hpp"

namespace stage::exec {
namespace {

constexpr const char* kUnsaved = ".unsaved-";

Result<Resolved> look_at(Transport& place, const std::string& path, const Cancel& cancel) {
  STAGE_ASSIGN(auto found, place.resolve({path}, cancel));
  return std::move(found[0]);
}

}  // namespace

struct Output::HeldLock final : Observer {
  HeldLock(Transport& place, const Log& its_log)
      : log(its_log), lock(place, backup::kLock, *this, lost) {}
  void on_note(const std::string& text) override { log.note(text); }

  const Log& log;
  Cancel lost;
  FolderLock lock;
};

Output::Output(OutputRequest request, const NodeDisk& disk, Transport& local, const Log& log)
    : request_(std::move(request)), local_(local), log_(log) {
  // Trainers write this path into their checkpoints, so it changes no more than the disk's does.
  const Digest backup =
      Digest::of(request_.backup.place.address().host + request_.backup.root.path);
  stem_ = join_path(disk.folder, "out-" + backup.hex().substr(0, 12));
  folder_ = request_.shared_folder.value_or(stem_);
}

Output::~Output() { close(/*is_all_saved=*/true); }

Result<Resolved> Output::look_at_folder(const Cancel& cancel) const {
  STAGE_ASSIGN(Resolved found, look_at(local_, folder_, cancel));
  if (found.entry && found.entry->kind == Kind::folder) return found;
  return Error{ErrorKind::not_found, "the folder " + printable(folder_) + " has gone"};
}

Result<backup::BackupFolder> Output::look_at_backup(const Cancel& cancel) const {
  backup::BackupFolder now = request_.backup;
  Observer silent;
  STAGE_TRY(with_reconnects({&now.place}, silent, cancel, [&]() -> Status {
    STAGE_ASSIGN(now.root, look_at(now.place, request_.backup.root.path, cancel));
    return {};
  }));
  return now;
}

Result<backup::Snapshots> Output::snapshots(const Cancel& cancel) const {
  STAGE_ASSIGN(const backup::BackupFolder backup, look_at_backup(cancel));
  backup::Store store{backup.place, backup.root};
  STAGE_TRY(store.load(backup::Depth::newest_snapshot, cancel));
  return store.snapshots();
}

Result<backup::BackupRequest> Output::request_for(const backup::BackupOptions& options,
                                                  const Cancel& cancel) const {
  STAGE_ASSIGN(const Resolved from, look_at_folder(cancel));
  STAGE_ASSIGN(const backup::BackupFolder to, look_at_backup(cancel));
  return backup::BackupRequest{local_,   from,    std::string(backup::kExecSource) + from.path,
                               to.place, to.root, options,
                               state()};
}

backup::Acquaintance Output::acquaintance() const {
  return {request_.state_folder, request_.backup.place, request_.backup.root};
}

Status Output::take_lock(const Cancel& cancel) {
  STAGE_ASSIGN(const backup::BackupRequest run, request_for(request_.options, cancel));
  const backup::Acquaintance known = acquaintance();
  STAGE_TRY(known.refuse_if_hidden(run.to));
  if (known.was_written() || last_snapshot_ > 0) STAGE_TRY(backup::refuse_missing_disk(run.to));
  STAGE_TRY(backup::refuse_misplaced(run, cancel));
  auto held = std::make_unique<HeldLock>(run.destination, log_);
  const Ticker interruptions(kCancelPoll,
                             [&] { cancel.requested() ? held->lost.request() : void(); });
  Resolved root = run.to;
  if (run.options.encrypt) STAGE_TRY(begin_encrypted(run, held->lock, root, *held, cancel));
  STAGE_TRY(unlock_to_write(run, root, *held, cancel));
  if (known.was_written() && !run.to.entry)
    log_.warning(fmt::format("the backup {} has gone, with all that it held, and is begun anew",
                             request_.backup.shown));
  if (!root.entry) STAGE_TRY(make_backup_folder(run, held->lock, root, cancel));
  STAGE_TRY(held->lock.acquire(root));
  lock_ = std::move(held);
  return {};
}

// It may have been taken for a dead job's while our link was down.
Status Output::take_lock_again(const Cancel& cancel) {
  lock_.reset();
  STAGE_TRY(take_lock(cancel));
  STAGE_ASSIGN(const backup::Snapshots all, snapshots(cancel));
  for (auto later = all.upper_bound(last_snapshot_); later != all.end(); ++later) {
    if (!later->second.is_complete()) continue;
    lock_.reset();
    return Error{ErrorKind::guard, "another run has taken the backup over",
                 "give each job an --out of its own"};
  }
  return {};
}

std::optional<std::string> Output::set_folder_aside(const std::string& ending) const {
  std::error_code failure;
  if (is_shared() || std::filesystem::is_empty(folder_, failure) || failure) return std::nullopt;
  const std::string aside = stem_ + ending;
  remove_tree(aside);
  return ::rename(folder_.c_str(), aside.c_str()) == 0 ? aside : folder_;
}

void Output::name_unsaved_folders() const {
  std::error_code failure;
  for (const auto& entry : std::filesystem::directory_iterator(parent_of(stem_), failure)) {
    if (entry.path().native().starts_with(stem_ + kUnsaved))
      log_.note("what an earlier job could not save is still in " +
                printable(entry.path().native()));
  }
}

Status Output::open(const Cancel& cancel) {
  const auto make_folder = [this]() -> Status {
    std::error_code failure;
    std::filesystem::create_directories(folder_, failure);
    if (!failure) return {};
    return error_from_errno(failure.value()).within("cannot make " + printable(folder_));
  };
  STAGE_TRY(make_folder());
  STAGE_TRY(take_lock(cancel));
  if (const auto aside = set_folder_aside(".killed"))
    log_.note("what a killed job left on this node is now in " + printable(*aside) +
              ", until the next is killed");
  name_unsaved_folders();
  is_open_ = true;
  remove_tree(state().folder);
  STAGE_TRY(make_folder());
  STAGE_ASSIGN(const backup::Snapshots all, snapshots(cancel));
  last_snapshot_ = all.empty() ? 0 : all.rbegin()->first;
  return {};
}

Status Output::save(const backup::BackupOptions& options, backup::BackupResult& result,
                    Observer& observer, const Cancel& cancel) {
  if (!lock_ || lock_->lost.requested()) STAGE_TRY(take_lock_again(cancel));
  STAGE_ASSIGN(backup::BackupRequest run, request_for(options, cancel));
  run.held_lock = &lock_->lock;
  if (const auto known = acquaintance().known()) run.last_holdings = known->standing.holdings;
  Cancel stop(&cancel);
  const Ticker watch(kCancelPoll, [&] { lock_->lost.requested() ? stop.request() : void(); });
  Status outcome = backup::back_up(run, result, observer, stop);
  if (outcome.is(Reason::locked)) lock_->lost.request();
  last_snapshot_ = result.snapshot.value_or(last_snapshot_);
  if (result.snapshot) acquaintance().note_written(/*is_begun_anew=*/false);
  if (result.standing)
    acquaintance().remember({.place = request_.known_as,
                             .source_account = local_.identity(),
                             .standing = *result.standing});
  return outcome;
}

std::optional<std::string> Output::close(bool is_all_saved) {
  if (!std::exchange(is_open_, false)) return std::nullopt;
  // The next job may use these names as soon as the lock is free.
  auto aside =
      is_all_saved
          ? std::nullopt
          : set_folder_aside(fmt::format("{}{}-{}", kUnsaved,
                                         local_text(wall_clock().seconds, "%Y%m%d"), ::getpid()));
  if (!is_all_saved && is_shared()) aside = folder_;
  const std::string bin = fmt::format("{}.{}", stem_, ::getpid());
  if (!is_shared() && !aside) ::rename(folder_.c_str(), bin.c_str());
  remove_tree(state().folder);
  lock_.reset();
  remove_tree(bin);
  return aside;
}

}  // namespace stage::exec
