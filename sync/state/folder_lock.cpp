#include "sync/state/folder_lock.hpp"

#include "base/paths.hpp"
#include "base/text.hpp"
#include "sync/apply/parents.hpp"

namespace stage {
namespace {

/// Where writes are limited, only one in this many goes to the lock's heartbeat.
constexpr int kWritesPerHeartbeat = 45;

LockTiming lock_timing(const Capabilities& place) {
  // A heartbeat may wait behind a full window of data on a slow link.
  LockTiming timing{.stale_after = 60s};
  if (place.writes_per_second) {
    timing.heartbeat =
        std::max(timing.heartbeat, Millis(1s) * kWritesPerHeartbeat / *place.writes_per_second);
    timing.stale_after = std::max(timing.stale_after, 6 * timing.heartbeat);
  }
  return timing;
}

}  // namespace

FolderLock::FolderLock(Transport& place, std::string_view name, Cancel& stop)
    : place_(place),
      name_(name),
      stop_(stop),
      locks_(place, lock_timing(place.capabilities()), [this] {
        lost_ = true;
        stop_.request();
      }) {}

Status FolderLock::make_folders(Resolved& root) {
  const bool shared = lies_in_project(root);
  if (!root.entry) {
    STAGE_TRY(make_parents(place_, root, stop_));
    STAGE_ASSIGN(root.entry, make_folder(place_, root.path, shared, stop_));
  }
  if (!parent_of(name_).empty())
    STAGE_TRY(make_folder(place_, join_path(root.path, parent_of(name_)), shared, stop_));
  return {};
}

Status FolderLock::acquire(Resolved root, Observer& observer) {
  if (held_) {
    STAGE_TRY(place_.resolve({root.path}, stop_));
    return confirm();
  }
  const auto lock = [&] {
    return locks_.acquire(
        join_path(root.path, name_), [&](const std::string& text) { observer.on_note(text); },
        stop_);
  };
  Status locked = lock();
  if (locked.is(ErrorKind::not_found)) {
    STAGE_TRY(make_folders(root));
    locked = lock();
  }
  held_ = static_cast<bool>(locked);
  if (held_ || ends_the_run(locked) || locked.is(ErrorKind::guard)) return locked;
  Error failure = locked.error().within("cannot lock " + printable(root.path));
  if (failure.kind == ErrorKind::no_space)
    failure.hint +=
        "; even deleting through stage needs a megabyte or so, freed outside that folder";
  return failure;
}

}  // namespace stage
