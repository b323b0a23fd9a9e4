#pragma once

#include "sync/formats/format.hpp"

// It ends with its footer's length and its first four bytes:
// https://parquet.apache.org/docs/file-format/

namespace stage::formats::parquet {

constexpr std::size_t kTrailerSize = 8;

/// PAR1 is also the name of a gene. In Parquet, Thrift's mark of a first field follows.
inline bool recognises(std::string_view start) { return start.starts_with("PAR1\x15"); }

inline bool is_cut(const Ends& file) {
  return !file.end.ends_with("PAR1") ||
         little_endian(file.end.substr(0, 4)) + kTrailerSize + 4 > file.size;
}

constexpr Format kFormat{.recognises = recognises, .is_cut = is_cut, .trailer_size = kTrailerSize};

}  // namespace stage::formats::parquet
