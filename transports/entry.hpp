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

  /// For a token that only some looks at a file give, as those through a host's shell do. A stamp
  /// without one is equal all the same, so that runs with and without a shell share their records.
  static constexpr std::uint64_t optional_token(std::uint64_t hash) { return hash | kOptionalMark; }
  [[nodiscard]] bool has_optional_token() const { return token == optional_token(token); }
  /// Whether this is the better one to record, of two that are equal.
  [[nodiscard]] bool refines(const Stamp& known) const {
    return has_optional_token() && known.token == 0;
  }

  bool operator==(const Stamp& other) const {
    return size == other.size && mtime == other.mtime &&
           (token == other.token || refines(other) || other.refines(*this));
  }

private:
  static constexpr std::uint64_t kOptionalMark = 0xffffff00'00000000;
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
  /// Only its name is known, and `target` says why. See ListRequest::is_a_source.
  bool unseen = false;
  /// How many hard links it has, up to 255. 0 where the place does not say.
  std::uint8_t names = 0;
  std::uint32_t owner = kUnknownOwner;  ///< To hold against Transport::own_user().
  std::int64_t ctime = 0;               ///< Where the place shows it.
  /// Its time is only when it was stored, so another file with that time need not be its original.
  bool is_undated = false;

  auto fields() {
    return std::tie(name, kind, mode, unsettled_ms, stamp, atime, target, altered, sparse, unseen,
                    names, owner, ctime, is_undated);
  }
};

inline Entry unseen_entry(std::string name, std::string why) {
  return {.name = std::move(name), .kind = Kind::special, .target = std::move(why), .unseen = true};
}

}  // namespace stage
