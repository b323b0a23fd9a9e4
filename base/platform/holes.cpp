#include "base/platform/holes.hpp"

#ifdef __linux__
#include <linux/magic.h>
#include <sys/vfs.h>
#endif

#include <unistd.h>

#include <cerrno>

namespace stage {

bool holes_can_be_trusted([[maybe_unused]] int fd) {
#ifdef __linux__
  constexpr std::uint32_t kXfs = 0x58465342;  // EL7's header lacks it.
  struct statfs disk {};
  if (::fstatfs(fd, &disk) != 0) return false;
  const auto type = static_cast<std::uint32_t>(disk.f_type);
  return type == EXT4_SUPER_MAGIC || type == kXfs || type == TMPFS_MAGIC;
#else
  return false;
#endif
}

std::uint64_t end_of_hole(int fd, std::uint64_t offset, std::uint64_t size) {
  const off_t data = ::lseek(fd, static_cast<off_t>(offset), SEEK_DATA);
  return data >= 0 ? data : errno == ENXIO ? size - 1 : offset;
}

}  // namespace stage
