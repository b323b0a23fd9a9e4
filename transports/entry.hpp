#pragma once

#include <cstdint>
#include <string>
#include <tuple>

#include "base/clock.hpp"

namespace stage {

/// What a place says of a file without reading it. The same stamp means the same content.
struct Stamp {
  std::uint64_t size = 0;
  Time mtime;
  std::uint64_t token = 0;  ///< Anything else that moves with a change: locally, inode and ctime.

  bool operator==(const Stamp&) const = default;
};

enum class Kind : std::uint8_t { file, folder, link, special };

constexpr std::uint32_t kUnknownOwner = 0xffffffff;

constexpr std::uint8_t capped_names(std::uint64_t count) {
  return count < 255 ? static_cast<std::uint8_t>(count) : 255;
}

struct Entry {
  std::string name;
  Kind kind = Kind::file;
  std::uint16_t mode = 0;
  /// If not zero, the file changed so lately that for this many milliseconds another change
  /// could leave its stamp as it is.
  std::uint16_t unsettled_ms = 0;
  Stamp stamp;
  std::int64_t atime = 0;
  /// A link's text. For a folder reached by following a link, its real path. For a special file,
  /// what it is, unless a FIFO, socket or device.
  std::string target;
  /// The place's own checksum shows that the content is no longer what stage wrote.
  bool altered = false;
  bool sparse = false;  ///< It takes less room than its size, where the place shows that.
  /// How many hard links it has, up to 255. 0 where the place does not say.
  std::uint8_t names = 0;
  std::uint32_t owner = kUnknownOwner;  ///< To hold against Transport::own_user().
  std::int64_t ctime = 0;               ///< Where the place shows it.

  auto fields() {
    return std::tie(name, kind, mode, unsettled_ms, stamp, atime, target, altered, sparse, names,
                    owner, ctime);
  }
};

}  // namespace stage
