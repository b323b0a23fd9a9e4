#include "base/files.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdio>
#include <cstdlib>

#include "base/paths.hpp"
#include "base/platform/flush.hpp"
#include "base/units.hpp"

namespace stage {

Status Fd::close() { return number_ < 0 ? Status{} : checked(::close(release())); }

Status checked(long returned) { return returned < 0 ? error_from_errno(errno) : Status{}; }

Result<Fd> open_file(const std::string& path, int flags, unsigned mode) {
  const int number = ::open(path.c_str(), flags | O_CLOEXEC, mode);
  STAGE_TRY(checked(number));
  return Fd(number);
}

Status write_all(int fd, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = ::write(fd, bytes.data(), bytes.size());
    if (written < 0 && errno == EINTR) continue;
    STAGE_TRY(checked(written));
    bytes.remove_prefix(written);
  }
  return {};
}

Status write_at(int fd, std::uint64_t offset, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = ::pwrite(fd, bytes.data(), bytes.size(), static_cast<off_t>(offset));
    STAGE_TRY(checked(written));
    bytes.remove_prefix(written);
    offset += written;
  }
  return {};
}

Result<std::string> read_at(int fd, std::uint64_t offset, std::size_t size) {
  std::string bytes(size, '\0');
  std::size_t filled = 0;
  while (filled < size) {
    const ssize_t got =
        ::pread(fd, bytes.data() + filled, size - filled, static_cast<off_t>(offset + filled));
    if (got < 0 && errno == EINTR) continue;
    STAGE_TRY(checked(got));
    if (got == 0) break;
    filled += got;
  }
  bytes.resize(filled);
  return bytes;
}

Result<std::string> read_to_end(int fd, std::size_t limit) {
  std::string bytes;
  std::array<char, 64 * kKiB> buffer;
  for (;;) {
    const ssize_t got = ::read(fd, buffer.data(), buffer.size());
    // A child that leaves its input unread causes one reset, which takes nothing from its output.
    if (got < 0 && (errno == EINTR || errno == ECONNRESET)) continue;
    STAGE_TRY(checked(got));
    if (got == 0) return bytes;
    bytes.append(buffer.data(), got);
    if (bytes.size() > limit) {
      return Error{ErrorKind::failed, "it is larger than the limit of " + format_bytes(limit)};
    }
  }
}

Result<std::string> read_file(const std::string& path, std::size_t limit) {
  STAGE_ASSIGN(const Fd file, open_file(path, O_RDONLY));
  return read_to_end(file.get(), limit);
}

Status make_private_folder(const std::string& path) {
  if (::mkdir(path.c_str(), 0700) == 0 || errno == EEXIST) return {};
  const std::string parent(parent_of(path));
  if (errno != ENOENT || parent.empty()) return error_from_errno(errno);
  STAGE_TRY(make_private_folder(parent));
  return ::mkdir(path.c_str(), 0700) == 0 || errno == EEXIST ? Status{} : error_from_errno(errno);
}

Status replace_private_file(const std::string& path, std::string_view content) {
  STAGE_TRY(make_private_folder(std::string(parent_of(path))));
  std::string fresh = path + ".XXXXXX";
  Fd file(::mkostemp(fresh.data(), O_CLOEXEC));
  STAGE_TRY(checked(file.get()));
  Status written = write_all(file.get(), content);
  if (written) written = flush_to_disk(file.get());
  if (written) written = file.close();
  if (written) written = checked(std::rename(fresh.c_str(), path.c_str()));
  if (!written) ::unlink(fresh.c_str());
  return written;
}

Status occupy_standard_streams() {
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    // open() gives the lowest free number, which is this one. Children inherit it. Reading a
    // closed stdin still fails, so that it does not pass for an empty list.
    if (::fcntl(stream, F_GETFD) < 0) STAGE_TRY(checked(::open("/dev/null", O_WRONLY)));
  }
  return {};
}

void set_nonblocking(int fd) { ::fcntl(fd, F_SETFL, ::fcntl(fd, F_GETFL) | O_NONBLOCK); }

}  // namespace stage
