#include "sync/state/folder_lock.hpp"

#include "base/paths.hpp"
#include "base/text.hpp"
#include "sync/apply/parents.hpp"
#include "sync/copy/whole_files.hpp"

namespace stage {
namespace {

/// Where writes are limited, only one in this many goes to the lock's heartbeat.
constexpr int kWritesPerHeartbeat = 45;

LockTiming lock_timing(const Capabilities& place) {
  // A heartbeat may wait behind a full window of data on a slow link.
  LockTiming timing{.stale_after = 60s};
  if (!place.renames) timing.heartbeat = timing.stale_after / 6;
  if (place.writes_per_second) {
    timing.heartbeat =
        std::max(timing.heartbeat, Millis(1s) * kWritesPerHeartbeat / *place.writes_per_second);
    timing.stale_after = std::max(timing.stale_after, 6 * timing.heartbeat);
  }
  return timing;
}

}  // namespace

FolderLock::FolderLock(Transport& place, std::string_view name, Observer& observer, Cancel& stop)
    : place_(place),
      name_(name),
      stop_(stop),
      locks_(
          place, lock_timing(place.capabilities()),
          [this] {
            lost_ = true;
            stop_.request();
          },
          [&observer](const std::string& text) { observer.on_note(text); }) {}

Status FolderLock::make_folders(Resolved& root, std::uint16_t mode) {
  const bool shared = lies_in_project(root);
  if (!root.entry) {
    STAGE_TRY(make_parents(place_, root, stop_));
    STAGE_ASSIGN(root.entry,
                 make_folder(place_, root.path, shared && (mode & 0020) != 0, stop_, mode));
  }
  if (!parent_of(name_).empty())
    STAGE_TRY(make_folder(place_, join_path(root.path, parent_of(name_)), shared, stop_,
                          shared ? 0770 : 0700));
  return {};
}

Status FolderLock::acquire(Resolved root) {
  if (held_) {
    STAGE_TRY(place_.resolve({root.path}, stop_));
    return confirm(stop_);
  }
  path_ = join_path(root.path, name_);
  Status locked = locks_.acquire(path_, stop_);
  if (locked.is(ErrorKind::not_found)) {
    STAGE_TRY(make_folders(root));
    locked = locks_.acquire(path_, stop_);
  }
  held_ = static_cast<bool>(locked);
  if (held_ || ends_the_run(locked) || locked.is(ErrorKind::guard)) return locked;
  return locked.error().within("cannot lock " + printable(root.path));
}

Status FolderLock::confirm(const Cancel& cancel) {
  if (held_) return locks_.confirm(path_, cancel);
  // There was no room to make it, which is also what keeps other runs out.
  const auto found = apply_one(place_, Change::inspect(path_), cancel);
  if (found.is(ErrorKind::not_found)) return {};
  return found ? held_by_another() : found.error();
}

}  // namespace stage
