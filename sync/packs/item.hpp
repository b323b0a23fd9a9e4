#pragma once

#include "sync/formats/glimpse.hpp"
#include "sync/state/table.hpp"

namespace stage::backup {

/// A file, folder or link as it was in the source. Manifests and pack indexes share its fields.
struct Item {
  std::string path;  ///< Empty for the root.
  Kind kind = Kind::file;
  std::uint16_t mode = 0;
  Stamp stamp;
  bool trusted = true;  ///< Whether the same stamp means the same content.
  Digest digest;        ///< A file's.
  std::string target;   ///< A link's.

  Wholeness wholeness = Wholeness::unknown;
  auto fields() { return std::tie(path, kind, mode, stamp, trusted, digest, target, wholeness); }
  static Item from(std::string path, const Entry& entry);
  [[nodiscard]] bool is_file() const { return kind == Kind::file; }
  [[nodiscard]] bool is_cut() const { return wholeness == Wholeness::cut; }
  /// Whether `entry` is this version by its stamp alone.
  [[nodiscard]] bool has_stamp_of(const Entry& entry, const Capabilities& seen_by) const;
};

/// Equal as far as both are known: one machine may see whole seconds where another saw more.
bool same_time(Time a, Time b);

/// "whole", "cut" or "-".
std::string_view word_for(Wholeness wholeness);
Wholeness parse_wholeness(std::string_view word);

constexpr std::size_t kItemFields = 7;
std::string format_item(const Item& item);
/// Refuses a path that could lead out of its root.
std::optional<Item> parse_item(const Row& row);

/// An item in a tar.
struct Member : Item {
  std::uint64_t offset = 0;
};

}  // namespace stage::backup
