#pragma once

#include <sys/stat.h>

#include <string>

#include "base/clock.hpp"

namespace stage {

Time mtime_of(const struct stat& status);
Time ctime_of(const struct stat& status);

/// Opens for reading, without moving the access time where the system allows that.
int open_noatime(const std::string& path, int flags);

}  // namespace stage
