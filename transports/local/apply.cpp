#include "transports/local/apply.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <cerrno>

#include "base/files.hpp"
#include "transports/local/posix.hpp"
#include "transports/local/slow_disk.hpp"

namespace stage::local {
namespace {

Result<Outcome> inspect(const std::string& path, std::optional<Error> refused = {}) {
  STAGE_ASSIGN(Entry entry, entry_at(AT_FDCWD, path));
  return Outcome{std::move(entry), std::move(refused)};
}

Status set_mtime(const std::string& path, Time mtime) {
  const std::array<timespec, 2> times{{{0, UTIME_OMIT}, {mtime.seconds, mtime.nanos}}};
  return checked(::utimensat(AT_FDCWD, path.c_str(), times.data(), AT_SYMLINK_NOFOLLOW));
}

Result<Outcome> make_folder(const Change& change) {
  if (::mkdir(change.path.c_str(), change.mode.value_or(0777)) != 0 && errno != EEXIST) {
    return error_from_errno(errno);
  }
  STAGE_ASSIGN(Outcome made, inspect(change.path));
  if (made.entry.kind != Kind::folder) return not_a_folder();
  return made;
}

Result<Outcome> put_in_place(const Change& change) {
  const Status published = local::publish(change.temporary, change.path, change.expected_stamp());
  // A rename onto another name of the same file leaves both.
  ::unlink(change.temporary.c_str());
  return published ? inspect(change.path) : published.error();
}

Result<Outcome> make_link(const Change& change) {
  const int made = ::symlink(change.target.c_str(), change.temporary.c_str());
  if (made != 0 && (errno == EPERM || errno == ENOSYS || errno == EOPNOTSUPP))
    return Error{
        ErrorKind::failed, "this disk cannot hold links",
        "copy what it leads to with -L, or use `stage backup` or --pack, which keep links"};
  STAGE_TRY(checked(made));
  // A link's own time is a nicety that not every file system offers.
  if (change.mtime) (void)set_mtime(change.temporary, *change.mtime);
  return put_in_place(change);
}

Result<Outcome> set_metadata(const Change& change) {
  STAGE_ASSIGN(const Entry now, entry_at(AT_FDCWD, change.path));
  if (!change.finds_as_expected(now) || now.kind == Kind::link) return changed_since_scan();
  std::optional<Error> refused;
  for (const Status& set :
       {change.mode ? checked(::chmod(change.path.c_str(), *change.mode)) : Status{},
        change.mtime ? set_mtime(change.path, *change.mtime) : Status{}}) {
    if (!set) refused = set.error();
  }
  return inspect(change.path, refused);
}

Result<Outcome> apply_one(const Change& change) {
  switch (change.op) {
    case Change::Op::inspect: return inspect(change.path);
    case Change::Op::make_folder: return make_folder(change);
    case Change::Op::make_link: return make_link(change);
    case Change::Op::set_metadata: return set_metadata(change);
    case Change::Op::hard_link:
      STAGE_TRY(
          checked(::linkat(AT_FDCWD, change.path.c_str(), AT_FDCWD, change.target.c_str(), 0)));
      return inspect(change.path);
    case Change::Op::link_in_place:
      STAGE_TRY(add_name(change.target, change.temporary));
      return put_in_place(change);
    case Change::Op::rename_over: return put_in_place(change);
    case Change::Op::rename:
      if (change.expected) STAGE_TRY(confirm_stamp(change.path, change.expected->stamp));
      STAGE_TRY(local::publish(change.path, change.target, std::nullopt));
      return inspect(change.target);
    case Change::Op::remove:
      if (change.expected) STAGE_TRY(confirm_stamp(change.path, change.expected->stamp));
      STAGE_TRY(checked(::unlink(change.path.c_str())));
      break;
    case Change::Op::remove_folder: STAGE_TRY(checked(::rmdir(change.path.c_str()))); break;
  }
  return Outcome{};
}

}  // namespace

Status apply_changes(const std::vector<Change>& changes, const ChangeSink& sink,
                     const Cancel& cancel) {
  std::atomic<std::size_t> next = 0;
  std::mutex reporting;
  const auto work = [&] {
    for (std::size_t index = next++; index < changes.size() && !cancel.requested();
         index = next++) {
      auto outcome = apply_one(changes[index]);
      const std::lock_guard lock(reporting);
      sink(index, std::move(outcome));
    }
  };
  return changes.empty() ? Status{}
                         : run_workers(work, cancel, std::min(changes.size(), kCallsInFlight));
}

}  // namespace stage::local
