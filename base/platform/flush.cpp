#include "base/platform/flush.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>

#include "base/files.hpp"

namespace stage {

Status flush_to_disk(int fd) {
#ifdef __APPLE__
  // There, fsync leaves the data in the drive's cache. It is all that a network share offers.
  if (::fcntl(fd, F_FULLFSYNC) == 0) return {};
  if (errno != ENOTSUP && errno != ENOTTY && errno != EINVAL) return error_from_errno(errno);
#endif
  return checked(::fsync(fd));
}

void start_flushing([[maybe_unused]] int fd) {
#ifdef __linux__
  ::sync_file_range(fd, 0, 0, SYNC_FILE_RANGE_WRITE);
#endif
}

}  // namespace stage
