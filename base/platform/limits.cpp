#include "base/platform/limits.hpp"

#include <dlfcn.h>
#include <pthread.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <climits>

#include "base/units.hpp"

namespace stage {
namespace {

void (*when_out_of_threads)() = nullptr;

}  // namespace

void fit_to_limits(void (*out_of_threads)()) {
  when_out_of_threads = out_of_threads;
#ifdef __APPLE__
  // A program starts with room for 256, and a transfer has more under way.
  rlimit files{};
  ::getrlimit(RLIMIT_NOFILE, &files);
  files.rlim_cur = std::max(files.rlim_cur, std::min<rlim_t>(files.rlim_max, OPEN_MAX));
  ::setrlimit(RLIMIT_NOFILE, &files);
#endif
}

}  // namespace stage

// The one place that every new thread passes, a library's too. A sanitizer needs it for itself.
#if defined(__GLIBC__) && !defined(STAGE_SANITIZED)
extern "C" int pthread_create(pthread_t* thread, const pthread_attr_t* attributes,
                              void* (*work)(void*), void* argument) noexcept {
  static const auto kCreate =
      reinterpret_cast<decltype(&pthread_create)>(::dlsym(RTLD_NEXT, "pthread_create"));
  // Otherwise each thread reserves all of `ulimit -s`, which Fortran users set to a gigabyte.
  static const pthread_attr_t kModest = [] {
    pthread_attr_t modest;
    ::pthread_attr_init(&modest);
    ::pthread_attr_setstacksize(&modest, 4 * stage::kMiB);
    return modest;
  }();
  if (attributes == nullptr) attributes = &kModest;
  // Others may be about to end.
  for (int tries = 0; tries < 100; ++tries) {
    if (const int failure = kCreate(thread, attributes, work, argument); failure != EAGAIN)
      return failure;
    ::usleep(20'000);
  }
  if (stage::when_out_of_threads != nullptr) stage::when_out_of_threads();
  return EAGAIN;
}
#endif
