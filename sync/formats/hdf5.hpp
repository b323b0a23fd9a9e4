#pragma once

#include "sync/formats/format.hpp"

// Also NetCDF-4 and MATLAB 7.3. See "Format Signature and Superblock" in HDF5's format
// specification.

namespace stage::formats::hdf5 {

/// It may come after a block of the user's. Empty if there is none.
inline std::string_view superblock_in(std::string_view start) {
  for (const std::size_t offset : {0, 512, 1024, 2048}) {
    if (bytes_at(start, offset).starts_with("\x89HDF\r\n\x1a\n")) return start.substr(offset);
  }
  return {};
}

inline bool is_cut(const Ends& file) {
  constexpr std::uint64_t kOpenForWriting = 1;
  constexpr std::uint64_t kReadableMeanwhile = 4;
  const std::string_view block = superblock_in(file.start);
  const auto number = [block](std::uint64_t offset, std::size_t width) {
    return little_endian(bytes_at(block, offset, width));
  };
  const std::uint64_t version = number(8, 1);
  if (version > 3) return false;
  const bool is_old = version < 2;
  const std::size_t width = number(is_old ? 13 : 9, 1);
  const std::uint64_t addresses = is_old ? 24 + 4 * version : 12;
  const std::uint64_t root_field = addresses + (is_old ? 5 : 3) * width;
  if (block.size() < root_field + width) return true;

  // Only version 3 says reliably that it was never closed, and the library then refuses it.
  const std::uint64_t flags = version == 3 ? number(11, 1) : 0;
  if ((flags & kReadableMeanwhile) != 0) return false;
  if ((flags & kOpenForWriting) != 0 || file.size < number(addresses + 2 * width, width))
    return true;
  // A writer that died before its first flush has left the root group unwritten.
  return bytes_at(block, number(root_field, width)).starts_with('\0');
}

constexpr Format kFormat{[](std::string_view start) { return !superblock_in(start).empty(); },
                         is_cut};

}  // namespace stage::formats::hdf5
