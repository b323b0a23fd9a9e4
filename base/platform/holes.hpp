#pragma once

#include <cstdint>

namespace stage {

/// Whether the file lies on a file system that is known to tell holes from data. APFS, ZFS and
/// a virtual machine's shared folders have all reported data as a hole.
bool holes_can_be_trusted(int fd);

/// Where the hole at `offset` ends, in a file of `size` bytes; `offset` if there is none. The last
/// byte counts as data, since reading it shows whether the file was cut.
std::uint64_t end_of_hole(int fd, std::uint64_t offset, std::uint64_t size);

}  // namespace stage
