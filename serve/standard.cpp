#include "serve/standard.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/resource.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include <cerrno>
#include <climits>
#include <cstdio>
#include <cstdlib>

#include "base/platform/file_times.hpp"
#include "base/platform/flush.hpp"
#include "serve/attributes.hpp"
#include "transports/local/posix.hpp"

namespace stage::serve {
namespace {

using sftp::Type;

constexpr std::string_view kFstatvfs = "fstatvfs@openssh.com";
constexpr std::uint64_t kLongestRead = 256 * kKiB;
constexpr std::uint32_t kNamesInAReply = 100;
constexpr rlim_t kOwnDescriptors = 32;

}  // namespace

StandardRequests::StandardRequests(Replies& replies) : replies_(replies) {
  rlimit files{};
  ::getrlimit(RLIMIT_NOFILE, &files);
  most_handles_ = std::max(files.rlim_cur, kOwnDescriptors + 2) - kOwnDescriptors;
}

std::string StandardRequests::greeting() {
  std::string pairs;
  for (const std::string_view name :
       {sftp::kPosixRename, sftp::kHardlink, sftp::kFsync, sftp::kLsetstat, sftp::kStatvfs,
        kFstatvfs, sftp::kCopyData, sftp::kLimits}) {
    sftp::append(pairs, name);
    sftp::append(pairs, name == sftp::kStatvfs || name == kFstatvfs ? "2" : "1");
  }
  return pairs;
}

void StandardRequests::answer(Type type, RequestId id, sftp::Fields& in) {
  if (type == Type::open) return open(id, in);
  if (type == Type::read) return read(id, in, /*unless=*/false);
  if (type == Type::write) return write(id, in);
  const std::string name(in.text());
  switch (type) {
    case Type::close: return close(id, name);
    case Type::stat:
    case Type::lstat:
    case Type::fstat: return look_at(type, id, name);
    case Type::setstat: return report(id, WantedAttributes(in).set_on(name, 0));
    case Type::fsetstat: return report(id, WantedAttributes(in).set_on(file_of(name)));
    case Type::readdir: return read_folder(id, name);
    case Type::remove: return report(id, ::unlink(name.c_str()));
    case Type::mkdir:
      return report(id, ::mkdir(name.c_str(), WantedAttributes(in).mode.value_or(0777)));
    case Type::rmdir: return report(id, ::rmdir(name.c_str()));
    case Type::realpath: return real_path(id, name);
    case Type::readlink: return read_link(id, name);
    case Type::symlink: return report(id, ::symlink(name.c_str(), std::string(in.text()).c_str()));
    case Type::opendir: {
      DIR* const folder = ::opendir(name.c_str());
      return folder == nullptr ? report(id, -1) : add_handle(id, {.folder = {folder, ::closedir}});
    }
    case Type::rename: {
      const Status renamed = local::publish(name, std::string(in.text()), std::nullopt);
      return replies_.send_status(
          id, renamed.is(ErrorKind::changed) ? error_from_errno(EEXIST) : renamed);
    }
    default: return replies_.send_errno(id, ENOSYS);
  }
}

void StandardRequests::answer_extension(std::string_view name, RequestId id, sftp::Fields& in) {
  if (name == sftp::kLimits)
    return replies_.send(Type::extended_reply, id, std::uint64_t{sftp::kLongestPacket},
                         kLongestRead, kLongestRead, most_handles_);
  if (name == sftp::kCopyData) return copy_data(id, in);
  const std::string first(in.text());
  if (name == sftp::kFsync) return replies_.send_status(id, flush_to_disk(file_of(first)));
  if (name == sftp::kStatvfs || name == kFstatvfs) return tell_space(id, first, name == kFstatvfs);
  if (name == sftp::kLsetstat)
    return report(id, WantedAttributes(in).set_on(first, AT_SYMLINK_NOFOLLOW));
  const std::string second(in.text());
  if (name == sftp::kPosixRename) return report(id, ::rename(first.c_str(), second.c_str()));
  if (name == sftp::kHardlink)
    return report(id, ::linkat(AT_FDCWD, first.c_str(), AT_FDCWD, second.c_str(), 0));
  replies_.send_errno(id, ENOSYS);
}

void StandardRequests::report(RequestId id, long returned) {
  replies_.send_errno(id, returned < 0 ? errno : 0);
}

int StandardRequests::file_of(std::string_view handle) const {
  const auto found = handles_.find(handle);
  return found == handles_.end() ? -1 : found->second.file.get();
}

void StandardRequests::add_handle(RequestId id, Handle handle) {
  const auto added = handles_.emplace(std::to_string(handles_made_++), std::move(handle));
  replies_.send(Type::handle, id, added.first->first);
}

void StandardRequests::open(RequestId id, sftp::Fields& in) {
  const std::string path(in.text());
  const std::uint32_t asked = in.u32();
  const mode_t mode = WantedAttributes(in).mode.value_or(0666);
  // Without O_NONBLOCK, a FIFO would hang us.
  int flags = O_NONBLOCK | ((asked & sftp::kOpenRead) != 0 ? O_RDWR : O_WRONLY);
  for (const auto& [bit, flag] :
       {std::pair{0x04U, O_APPEND}, {0x08U, O_CREAT}, {0x10U, O_TRUNC}, {0x20U, O_EXCL}})
    flags |= (asked & bit) != 0 ? flag : 0;
  Fd file(asked == sftp::kOpenRead ? open_noatime(path, O_NONBLOCK)
                                   : ::open(path.c_str(), flags, mode));
  file ? add_handle(id, {std::move(file)}) : report(id, -1);
}

void StandardRequests::close(RequestId id, std::string_view handle) {
  const auto found = handles_.find(handle);
  if (found == handles_.end()) return replies_.send_errno(id, EBADF);
  report(id, found->second.file ? ::close(found->second.file.release()) : 0);
  handles_.erase(found);
}

void StandardRequests::read(RequestId id, sftp::Fields& in, bool unless) {
  const int file = file_of(in.text());
  const std::uint64_t offset = in.u64();
  const auto data = read_at(file, offset, std::min<std::uint64_t>(in.u32(), kLongestRead));
  if (!data) return replies_.send_code(id, sftp::kFailure, data.error().message);
  if (data->empty()) return replies_.send_code(id, sftp::kEndOfFile);
  if (unless && Digest{in.u64(), in.u64()} == Digest::of(*data)) return report(id, 0);
  replies_.send(Type::data, id, *data);
}

void StandardRequests::write(RequestId id, sftp::Fields& in) {
  const int file = file_of(in.text());
  const std::uint64_t offset = in.u64();
  const std::string_view data = in.text();
  replies_.send_status(id, in.ok() ? write_at(file, offset, data) : error_from_errno(EINVAL));
}

void StandardRequests::copy_data(RequestId id, sftp::Fields& in) {
  const int from = file_of(in.text());
  const std::uint64_t from_offset = in.u64();
  const std::uint64_t length = in.u64();
  const int to = file_of(in.text());
  const std::uint64_t to_offset = in.u64();
  if (from == to) return replies_.send_errno(id, EINVAL);
  // A length of 0 means up to the end.
  for (std::uint64_t done = 0; length == 0 || done < length;) {
    const auto data =
        read_at(from, from_offset + done, length == 0 ? kMiB : std::min(kMiB, length - done));
    if (!data) return replies_.send_code(id, sftp::kFailure, data.error().message);
    if (data->empty()) return replies_.send_code(id, length == 0 ? sftp::kOk : sftp::kEndOfFile);
    if (const Status written = write_at(to, to_offset + done, *data); !written)
      return replies_.send_status(id, written);
    done += data->size();
  }
  report(id, 0);
}

void StandardRequests::look_at(Type type, RequestId id, const std::string& name) {
  struct stat status {};
  const int returned = type == Type::fstat  ? ::fstat(file_of(name), &status)
                       : type == Type::stat ? ::stat(name.c_str(), &status)
                                            : ::lstat(name.c_str(), &status);
  if (returned < 0) return report(id, returned);
  std::string fields;
  append_status(fields, status);
  replies_.send_encoded(Type::attrs, id, fields);
}

void StandardRequests::read_folder(RequestId id, std::string_view handle) {
  const auto found = handles_.find(handle);
  if (found == handles_.end() || !found->second.folder) return replies_.send_errno(id, EBADF);
  DIR* const folder = found->second.folder.get();
  std::string names;
  std::uint32_t count = 0;
  while (count < kNamesInAReply) {
    errno = 0;
    const dirent* item = ::readdir(folder);
    if (item == nullptr && errno != 0) return report(id, -1);
    if (item == nullptr) break;
    struct stat status {};
    if (::fstatat(::dirfd(folder), item->d_name, &status, AT_SYMLINK_NOFOLLOW) != 0) continue;
    ++count;
    sftp::append(names, item->d_name);
    sftp::append(names, fmt::format("{:06o} {} {} {} {} {}", status.st_mode, status.st_nlink,
                                    status.st_uid, status.st_gid, status.st_size, item->d_name));
    append_status(names, status);
  }
  if (count == 0) return replies_.send_code(id, sftp::kEndOfFile);
  std::string fields;
  sftp::append(fields, count);
  replies_.send_encoded(Type::name, id, fields + names);
}

void StandardRequests::send_name(RequestId id, std::string_view name) {
  replies_.send(Type::name, id, std::uint32_t{1}, name, name, sftp::Attributes{});
}

void StandardRequests::read_link(RequestId id, const std::string& path) {
  std::array<char, PATH_MAX> text;
  const ssize_t length = ::readlink(path.c_str(), text.data(), text.size());
  length < 0 ? report(id, -1) : send_name(id, {text.data(), static_cast<std::size_t>(length)});
}

void StandardRequests::real_path(RequestId id, const std::string& path) {
  std::array<char, PATH_MAX> real;
  if (::realpath(path.empty() ? "." : path.c_str(), real.data()) == nullptr) return report(id, -1);
  send_name(id, real.data());
}

void StandardRequests::tell_space(RequestId id, const std::string& name, bool is_a_handle) {
  struct statvfs disk {};
  if ((is_a_handle ? ::fstatvfs(file_of(name), &disk) : ::statvfs(name.c_str(), &disk)) != 0)
    return report(id, -1);
  std::string fields;
  for (const std::uint64_t field : std::array<std::uint64_t, 11>{
           disk.f_bsize, disk.f_frsize, disk.f_blocks, disk.f_bfree, disk.f_bavail, disk.f_files,
           disk.f_ffree, disk.f_favail, disk.f_fsid, disk.f_flag & (ST_RDONLY | ST_NOSUID),
           disk.f_namemax})
    sftp::append(fields, field);
  replies_.send_encoded(Type::extended_reply, id, fields);
}

}  // namespace stage::serve
