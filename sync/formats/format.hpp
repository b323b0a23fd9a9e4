#pragma once

#include <cstdint>
#include <string_view>

namespace stage::formats {

/// What is kept of a file as it streams past.
struct Ends {
  std::string_view start;
  std::string_view end;
  std::uint64_t size = 0;
};

/// How much of a file's start a format is recognised by.
constexpr std::size_t kFirstLook = 4096;

/// How to tell whether a file of one format was written to its end.
struct Format {
  bool (*recognises)(std::string_view start);
  /// False in doubt.
  bool (*is_cut)(const Ends& file);
  /// How much of the start that needs, if more than the first look.
  std::uint64_t (*header_size)(std::string_view start) = nullptr;
  std::size_t trailer_size = 0;
};

/// Shorter, or empty, where `bytes` end too soon.
constexpr std::string_view bytes_at(std::string_view bytes, std::uint64_t offset,
                                    std::size_t length = std::string_view::npos) {
  return offset < bytes.size() ? bytes.substr(offset, length) : std::string_view();
}

constexpr std::uint64_t big_endian(std::string_view bytes) {
  std::uint64_t value = 0;
  for (const char byte : bytes) value = value << 8 | static_cast<unsigned char>(byte);
  return value;
}

constexpr std::uint64_t little_endian(std::string_view bytes) {
  std::uint64_t value = 0;
  for (auto byte = bytes.rbegin(); byte != bytes.rend(); ++byte)
    value = value << 8 | static_cast<unsigned char>(*byte);
  return value;
}

}  // namespace stage::formats
