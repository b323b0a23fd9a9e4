#include "serve/attributes.hpp"

#include <fcntl.h>
#include <unistd.h>

namespace stage::serve {

void append_status(std::string& out, const struct stat& status) {
  sftp::append(out, sftp::kHasSize | sftp::kHasOwner | sftp::kHasMode | sftp::kHasTimes);
  sftp::append(out, static_cast<std::uint64_t>(status.st_size));
  for (const std::int64_t field : std::array<std::int64_t, 5>{
           status.st_uid, status.st_gid, status.st_mode, status.st_atime, status.st_mtime})
    sftp::append(out, static_cast<std::uint32_t>(field));
}

WantedAttributes::WantedAttributes(sftp::Fields& in) {
  const std::uint32_t present = in.u32();
  if ((present & sftp::kHasSize) != 0) size = static_cast<off_t>(in.u64());
  if ((present & sftp::kHasOwner) != 0) in.u64();
  if ((present & sftp::kHasMode) != 0) mode = in.u32() & 07777;
  if ((present & sftp::kHasTimes) != 0) times = {timespec{in.u32(), 0}, timespec{in.u32(), 0}};
}

// The time is set even on a disk that refuses modes.
int WantedAttributes::set_on(int fd) const {
  return std::min({size ? ::ftruncate(fd, *size) : 0, mode ? ::fchmod(fd, *mode) : 0,
                   times ? ::futimens(fd, times->data()) : 0});
}

int WantedAttributes::set_on(const std::string& path, int flags) const {
  return std::min({size ? ::truncate(path.c_str(), *size) : 0,
                   mode ? ::fchmodat(AT_FDCWD, path.c_str(), *mode, flags) : 0,
                   times ? ::utimensat(AT_FDCWD, path.c_str(), times->data(), flags) : 0});
}

}  // namespace stage::serve
