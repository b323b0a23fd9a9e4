#pragma once

#include "base/result.hpp"

namespace stage {

/// Returns once the file or folder would outlast a power cut.
Status flush_to_disk(int fd);

/// Lets the disk work meanwhile, so that the next flush finds little left to do.
void start_flushing(int fd);

}  // namespace stage
