// Preloaded, this makes the folder $SLOW_DISK answer as a cluster's shared file system does: a call
// about a name, or one that closes a file or sets its mode or time, takes a millisecond, and a
// process has at most eight under way. Data costs nothing.
#include <dlfcn.h>
#include <semaphore.h>
#include <sys/prctl.h>
#include <sys/stat.h>

#include <cerrno>
#include <cstdint>
#include <cstdlib>
#include <ctime>
#include <string_view>

namespace {

constexpr unsigned kInFlight = 8;
constexpr timespec kLatency{0, 1'000'000};

/// A relative path is taken to lie there, as `du` and `rm` walk by descriptors.
void wait_for_the_server(const char* path) {
  static const char* const kRoot = std::getenv("SLOW_DISK");
  static sem_t* const kPlaces = [] {
    static sem_t places;
    ::sem_init(&places, 0, kInFlight);
    return &places;
  }();
  const std::string_view name(path);
  if (kRoot == nullptr || name.empty() || (name.starts_with('/') && !name.starts_with(kRoot)))
    return;
  const int saved = errno;
  ::prctl(PR_SET_TIMERSLACK, 1);
  while (::sem_wait(kPlaces) != 0) continue;
  ::nanosleep(&kLatency, nullptr);
  ::sem_post(kPlaces);
  errno = saved;
}

/// Every wrapped call takes at most five words, which are passed on whatever they are.
using Word = void*;
using Call = long (*)(Word, Word, Word, Word, Word);

/// Any plain file is taken to lie there.
const char* path_for(Word descriptor) {
  struct stat file {};
  const auto fd = static_cast<int>(reinterpret_cast<std::intptr_t>(descriptor));
  return ::fstat(fd, &file) == 0 && S_ISREG(file.st_mode) ? "." : "";
}

}  // namespace

#define SLOW_CALL(name, path)                                                     \
  extern "C" long slow_##name(Word a, Word b, Word c, Word d, Word e) asm(#name); \
  long slow_##name(Word a, Word b, Word c, Word d, Word e) {                      \
    static const auto kReal = reinterpret_cast<Call>(::dlsym(RTLD_NEXT, #name));  \
    wait_for_the_server(static_cast<const char*>(path));                          \
    return kReal(a, b, c, d, e);                                                  \
  }

SLOW_CALL(stat, a)
SLOW_CALL(stat64, a)
SLOW_CALL(lstat, a)
SLOW_CALL(lstat64, a)
SLOW_CALL(fstatat, b)
SLOW_CALL(fstatat64, b)
SLOW_CALL(statx, b)
SLOW_CALL(open, a)
SLOW_CALL(open64, a)
SLOW_CALL(openat, b)
SLOW_CALL(openat64, b)
SLOW_CALL(opendir, a)
SLOW_CALL(readlink, a)
SLOW_CALL(readlinkat, b)
SLOW_CALL(mkdir, a)
SLOW_CALL(mkdirat, b)
SLOW_CALL(rmdir, a)
SLOW_CALL(unlink, a)
SLOW_CALL(unlinkat, b)
SLOW_CALL(rename, a)
SLOW_CALL(renameat, b)
SLOW_CALL(renameat2, b)
SLOW_CALL(close, path_for(a))
SLOW_CALL(fchmod, path_for(a))
SLOW_CALL(futimens, path_for(a))
SLOW_CALL(link, a)
SLOW_CALL(linkat, b)
