#include "transports/local/posix.hpp"

#include <fcntl.h>
#include <fmt/compile.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <climits>
#include <cstdio>
#include <cstdlib>
#include <set>

#include "base/digest.hpp"
#include "base/files.hpp"
#include "base/platform/file_times.hpp"
#include "base/platform/rename.hpp"

namespace stage::local {
namespace {

Kind kind_of(mode_t mode) {
  if (S_ISREG(mode)) return Kind::file;
  if (S_ISDIR(mode)) return Kind::folder;
  return S_ISLNK(mode) ? Kind::link : Kind::special;
}

std::uint16_t unsettled_ms(Time changed) {
  // Lustre keeps whole seconds. Elsewhere the kernel's coarse clock ticks within 10 ms.
  const int tick_ms = changed.nanos == 0 ? 1020 : 20;
  const Time now = wall_clock();
  const double age_ms = static_cast<double>(now.seconds - changed.seconds) * 1e3 +
                        static_cast<double>(now.nanos - changed.nanos) / 1e6;
  return static_cast<std::uint16_t>(age_ms < tick_ms ? tick_ms : 0);
}

Status rename_unless_taken(const std::string& from, const std::string& to) {
  if (rename_exclusively(from, to) == 0) return {};
  if (errno == EEXIST) return changed_since_scan();
  // NFS and Lustre lack that call, but a link is just as exclusive.
  if (::linkat(AT_FDCWD, from.c_str(), AT_FDCWD, to.c_str(), 0) == 0) {
    return checked(::unlink(from.c_str()));
  }
  if (errno == EEXIST) return changed_since_scan();
  // exFAT has neither, and there two of our own files may be after one name.
  static std::mutex looking;
  const std::lock_guard lock(looking);
  if (entry_at(AT_FDCWD, to)) return changed_since_scan();
  return checked(::rename(from.c_str(), to.c_str()));
}

/// Adding, renaming or removing one hard link changes the ctime seen under the file's other names.
/// This remembers where we did so ourselves, so that it is not taken for an edit.
class Relinked {
public:
  void add(const struct stat& file) {
    const std::lock_guard lock(mutex_);
    files_.emplace(file.st_dev, file.st_ino);
  }
  bool has(const struct stat& file) {
    const std::lock_guard lock(mutex_);
    return files_.contains({file.st_dev, file.st_ino});
  }

private:
  std::mutex mutex_;
  std::set<std::pair<dev_t, ino_t>> files_;
};

Relinked& relinked() {
  static Relinked files;
  return files;
}

bool stamps_for_clients = false;

// Ledgers store these tokens, so the way they are computed must not change.
Stamp stamp_from(const struct stat& status) {
  const auto size = static_cast<std::uint64_t>(status.st_size);
  const Time changed = ctime_of(status);
  fmt::basic_memory_buffer<char, 64> text;
  const auto token = [&text] { return Digest::of({text.data(), text.size()}).low; };
  if (!stamps_for_clients) {
    fmt::format_to(std::back_inserter(text), FMT_COMPILE("{} {} {}"), status.st_ino,
                   changed.seconds, changed.nanos);
    return {size, mtime_of(status), token()};
  }
  // What GNU find prints for %i:%C@.
  fmt::format_to(std::back_inserter(text), FMT_COMPILE("{}:{}.{:09}0"), status.st_ino,
                 changed.seconds, changed.nanos);
  return {size,
          {static_cast<std::uint32_t>(status.st_mtime)},
          S_ISREG(status.st_mode) ? Stamp::optional_token(token()) : 0};
}

}  // namespace

void stamp_as_clients_do() { stamps_for_clients = true; }

Entry entry_from(const struct stat& status) {
  return {.kind = kind_of(status.st_mode),
          .mode = static_cast<std::uint16_t>(status.st_mode & 07777),
          .unsettled_ms = unsettled_ms(ctime_of(status)),
          .stamp = stamp_from(status),
          .atime = status.st_atime,
          .sparse = status.st_blocks * 512 + 4096 <= status.st_size,
          .names = capped_names(status.st_nlink),
          .owner = status.st_uid,
          .ctime = status.st_ctime};
}

Result<Entry> entry_of(int fd) {
  struct stat status {};
  STAGE_TRY(checked(::fstat(fd, &status)));
  return entry_from(status);
}

Result<Entry> entry_at(int folder_fd, const std::string& path) {
  struct stat status {};
  STAGE_TRY(checked(::fstatat(folder_fd, path.c_str(), &status, AT_SYMLINK_NOFOLLOW)));
  Entry entry = entry_from(status);
  if (entry.kind == Kind::link) {
    std::array<char, PATH_MAX> text;
    const ssize_t length = ::readlinkat(folder_fd, path.c_str(), text.data(), text.size());
    STAGE_TRY(checked(length));
    entry.target.assign(text.data(), length);
  }
  return entry;
}

Result<Entry> entry_through_links(const std::string& path) {
  std::array<char, PATH_MAX> real;
  if (::realpath(path.c_str(), real.data()) == nullptr) return error_from_errno(errno);
  STAGE_ASSIGN(Entry entry, entry_at(AT_FDCWD, real.data()));
  entry.target = real.data();
  return entry;
}

Status confirm_stamp(const std::string& path, const Stamp& expected) {
  struct stat status {};
  STAGE_TRY(checked(::lstat(path.c_str(), &status)));
  Stamp now = entry_from(status).stamp;
  if (now != expected && relinked().has(status)) now.token = expected.token;
  if (now != expected) return changed_since_scan();
  if (status.st_nlink > 1) relinked().add(status);
  return {};
}

Status add_name(const std::string& file, const std::string& name) {
  struct stat status {};
  STAGE_TRY(checked(::lstat(file.c_str(), &status)));
  relinked().add(status);
  return checked(::linkat(AT_FDCWD, file.c_str(), AT_FDCWD, name.c_str(), 0));
}

std::optional<Error> set_mode_and_time(int fd, std::uint16_t mode, Time mtime) {
  // It was mostly created with the right mode, and looking costs no call to a file server.
  struct stat status {};
  const bool has_mode = ::fstat(fd, &status) == 0 && (status.st_mode & 07777) == mode;
  const std::array<timespec, 2> times{{{0, UTIME_OMIT}, {mtime.seconds, mtime.nanos}}};
  std::optional<Error> refused;
  for (const Status& set :
       {has_mode ? Status{} : checked(::fchmod(fd, mode)), checked(::futimens(fd, times.data()))}) {
    if (!set) refused = set.error();
  }
  return refused;
}

Status publish(const std::string& temporary, const std::string& path,
               const std::optional<Stamp>& replaces) {
  if (!replaces) return rename_unless_taken(temporary, path);
  const Status unchanged = confirm_stamp(path, *replaces);
  if (unchanged.is(ErrorKind::not_found)) return rename_unless_taken(temporary, path);
  STAGE_TRY(unchanged);
  return checked(::rename(temporary.c_str(), path.c_str()));
}

Status run_workers(const std::function<void()>& work, const Cancel& cancel, std::size_t count) {
  std::vector<std::thread> threads;
  for (std::size_t i = 1; i < count; ++i) threads.emplace_back(work);
  work();
  for (std::thread& thread : threads) thread.join();
  return cancel.requested() ? cancelled_error() : Status{};
}

}  // namespace stage::local
