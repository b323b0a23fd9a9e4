#pragma once

#include <map>

#include "base/digest.hpp"
#include "transports/transport.hpp"

namespace stage {

struct SideRecord {
  Stamp stamp;
  std::uint16_t mode = 0;
  /// False if the stamp was taken so soon after a change that another could hide behind it.
  bool trusted = true;

  bool operator==(const SideRecord&) const = default;
};

/// For a file that we have just written. Within the second of its mtime, a place that keeps whole
/// seconds could hide an edit.
inline SideRecord written_side(const Entry& entry) {
  return {entry.stamp, entry.mode, entry.stamp.mtime != Time{wall_clock().seconds, 0}};
}

/// What the two sides of a path last agreed on.
struct Record {
  Kind kind = Kind::file;
  /// Of a file's content or a link's text. Empty if they were never read, only alike.
  std::optional<Digest> digest;
  SideRecord source;
  SideRecord destination;
  std::vector<Digest> blocks;  ///< For a file of more than one block.
  /// --move removed the original. Such a record matches no file, so the copy is neither deleted
  /// nor replaced.
  bool moved = false;

  /// Has no digest and no trusted stamp, which is how the stored row shows that it is a move's.
  static Record of_moved(const Entry& copy) {
    return {.kind = copy.kind,
            .source = {.trusted = false},
            .destination = {.stamp = copy.stamp, .trusted = false},
            .moved = true};
  }
  /// For two files of one name that were found to differ, and never agreed on anything.
  static Record of_strangers() { return {}; }
  bool operator==(const Record&) const = default;
  auto fields() { return std::tie(kind, digest, source, destination, blocks, moved); }
};

/// The safe start of a large file that a stopped run left under a temporary name.
struct Partial {
  std::string temporary;  ///< The name alone; it lies beside the file.
  Stamp source;           ///< The version that it is the start of.
  std::uint64_t length = 0;
  std::optional<Digest> digest;  ///< Of those bytes.

  /// Whether the temporary file, as listed, can still be that start.
  [[nodiscard]] bool is_intact(const Entry& file) const {
    return file.kind == Kind::file && file.stamp.size >= length && file.stamp.size <= source.size;
  }
  bool operator==(const Partial&) const = default;
};

template <class T>
using ByName = std::map<std::string, T, std::less<>>;

/// The ledger's part for one folder.
struct FolderRecords {
  ByName<Record> agreed;
  /// Replacements that a run was about to publish. The destination may hold either version.
  ByName<Record> intended;
  ByName<Partial> partials;
  /// From the ledgers of overlapping folders: records of the same two files,
  ByName<std::vector<Record>> agreed_elsewhere;
  /// and stamps that the destination's file had when it was paired with some other file.
  ByName<std::vector<Stamp>> seen_elsewhere;
};

template <class T>
const T* find_named(const ByName<T>& items, std::string_view name) {
  const auto found = items.find(name);
  return found == items.end() ? nullptr : &found->second;
}

}  // namespace stage
