#pragma once

#include "sync/formats/format.hpp"

// .bam, .bcf and what bgzip writes: section 4.1 of https://samtools.github.io/hts-specs/SAMv1.pdf

namespace stage::formats::bgzf {

/// The empty block that ends a file.
constexpr std::string_view kLastBlock{
    "\x1f\x8b\x08\x04\0\0\0\0\0\xff\x06\0BC\x02\0\x1b\0\x03\0\0\0\0\0\0\0\0\0", 28};

inline bool recognises(std::string_view start) {
  return start.starts_with(kLastBlock.substr(0, 4)) &&
         bytes_at(start, 12, 4) == kLastBlock.substr(12, 4);
}

constexpr Format kFormat{.recognises = recognises,
                         .is_cut = [](const Ends& file) { return file.end != kLastBlock; },
                         .trailer_size = kLastBlock.size()};

}  // namespace stage::formats::bgzf
