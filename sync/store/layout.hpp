#pragma once

#include <compare>
#include <optional>
#include <string>
#include <string_view>

#include "base/digest.hpp"

// The names in a backup, as paths below its root. See docs/backup-format.md.
namespace stage::backup {

constexpr std::string_view kOwnFolder = ".stage";
constexpr std::string_view kManifests = ".stage/snapshots";
constexpr std::string_view kSpares = ".stage/spare";
constexpr std::string_view kVersions = ".stage/versions";
constexpr std::string_view kPacks = ".stage/packs";
constexpr std::string_view kDamaged = ".stage/damaged";
constexpr std::string_view kAside = ".stage/aside";
constexpr std::string_view kLock = ".stage/lock";
// Only an encrypted backup has these three.
constexpr std::string_view kKeys = ".stage/keys";
constexpr std::string_view kRecipe = ".stage/ENCRYPTED.txt";
constexpr std::string_view kSecondLabel = ".stage/snapshots/4000000000.zst";
/// What the names of three kinds of mark start with.
constexpr std::string_view kVisited = ".stage/last-";
constexpr std::string_view kUnfinished = ".stage/unfinished";
constexpr std::string_view kCopying = ".stage/copying-after-";

struct PackId {
  std::uint32_t snapshot = 0;  ///< The one that it was written for.
  std::uint32_t index = 0;
  std::uint32_t salt = 0;

  static PackId fresh(std::uint32_t snapshot, std::uint32_t index);
  static std::optional<PackId> parse(std::string_view name);
  /// From the path of any of its files.
  static std::optional<PackId> of_file(std::string_view path);
  [[nodiscard]] std::string name() const;
  /// Without a suffix.
  [[nodiscard]] std::string stem() const;
  auto operator<=>(const PackId&) const = default;
};

std::string version_path(Digest digest);
// These two as a plain backup has them. See Store::table().
std::string manifest_path(std::uint32_t serial, std::string_view folder = kManifests);
std::string unfinished_path(std::uint32_t snapshot);
/// Of the note that says that the copy of `digest` at `path` was found wrong.
std::string damage_note_path(std::string_view path, Digest digest);

/// A source's own ".stage" must not be confused with ours, so its files never have their own names.
bool is_hidden(std::string_view path);

}  // namespace stage::backup
