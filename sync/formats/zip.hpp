#pragma once

#include "sync/formats/format.hpp"

// What torch.save writes, .npz and .keras:
// https://pkware.cachefly.net/webdocs/casestudies/APPNOTE.TXT

namespace stage::formats::zip {

constexpr std::size_t kEndSize = 22;
constexpr std::size_t kLocatorSize = 20;
constexpr std::size_t kZip64EndSize = 56;
constexpr std::size_t kLongestComment = 0xffff;

/// An archive inside this one has an end record too, but its offsets do not fit.
inline bool is_own_end(const Ends& file, std::size_t at) {
  const std::uint64_t offset = file.size - file.end.size() + at;
  const auto number = [&](std::size_t from, std::size_t length) {
    return little_endian(file.end.substr(from, length));
  };
  if (at + kEndSize > file.end.size() || at + kEndSize + number(at + 20, 2) > file.end.size())
    return false;
  if (at >= kLocatorSize && file.end.substr(at - kLocatorSize).starts_with("PK\6\7"))
    return number(at - kLocatorSize + 8, 8) + kZip64EndSize + kLocatorSize == offset;
  // Some writers let these wrap at 4 GiB.
  return static_cast<std::uint32_t>(number(at + 12, 4) + number(at + 16, 4) - offset) == 0;
}

inline bool is_cut(const Ends& file) {
  for (std::size_t at = file.end.size(); at > 0;) {
    at = file.end.rfind("PK\5\6", at - 1);
    if (at == std::string_view::npos) break;
    if (is_own_end(file, at)) return false;
  }
  return true;
}

constexpr Format kFormat{
    .recognises = [](std::string_view start) { return start.starts_with("PK\3\4"); },
    .is_cut = is_cut,
    .trailer_size = kLocatorSize + kEndSize + kLongestComment};

}  // namespace stage::formats::zip
