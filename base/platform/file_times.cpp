#include "base/platform/file_times.hpp"

#include <fcntl.h>

#include <cerrno>

namespace stage {
namespace {

Time time_from(const timespec& time) {
  return {time.tv_sec, static_cast<std::int32_t>(time.tv_nsec)};
}

}  // namespace

#ifdef __APPLE__
Time mtime_of(const struct stat& status) { return time_from(status.st_mtimespec); }
Time ctime_of(const struct stat& status) { return time_from(status.st_ctimespec); }
#else
Time mtime_of(const struct stat& status) { return time_from(status.st_mtim); }
Time ctime_of(const struct stat& status) { return time_from(status.st_ctim); }
#endif

int open_noatime(const std::string& path, int flags) {
  flags |= O_RDONLY | O_CLOEXEC;
#ifdef __linux__
  const int fd = ::open(path.c_str(), flags | O_NOATIME);
  if (fd >= 0 || errno != EPERM) return fd;
#endif
  return ::open(path.c_str(), flags);
}

}  // namespace stage
