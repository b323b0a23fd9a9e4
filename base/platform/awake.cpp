#include "base/platform/awake.hpp"

#include <unistd.h>

namespace stage {

#ifdef __APPLE__
StayingAwake::StayingAwake() {
  // With -w it also ends if we are killed.
  auto keeper = Process::start({{"/usr/bin/caffeinate", "-i", "-w", std::to_string(::getpid())}});
  if (keeper) keeper_.emplace(std::move(*keeper));
}
#else
StayingAwake::StayingAwake() = default;
#endif

}  // namespace stage
