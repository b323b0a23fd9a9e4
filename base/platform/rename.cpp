#include "base/platform/rename.hpp"

#include <fcntl.h>

#include <cerrno>
#include <cstdio>

namespace stage {

int rename_exclusively([[maybe_unused]] const std::string& from,
                       [[maybe_unused]] const std::string& to) {
#if defined(__APPLE__)
  return ::renamex_np(from.c_str(), to.c_str(), RENAME_EXCL);
#elif defined(RENAME_NOREPLACE)
  return ::renameat2(AT_FDCWD, from.c_str(), AT_FDCWD, to.c_str(), RENAME_NOREPLACE);
#else
  errno = ENOSYS;
  return -1;
#endif
}

}  // namespace stage
