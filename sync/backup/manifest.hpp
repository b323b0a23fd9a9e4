#pragma once

#include <set>

#include "sync/packs/item.hpp"
#include "sync/packs/stored_tables.hpp"
#include "sync/state/record.hpp"

namespace stage::backup {

constexpr TableFormat kManifestFormat{"stage-snapshot", 1};

struct SnapshotId {
  std::uint32_t number = 0;
  std::uint32_t revision = 0;

  static std::optional<SnapshotId> parse(std::string_view file_name);
  [[nodiscard]] std::string file_name() const;
  auto operator<=>(const SnapshotId&) const = default;
};

struct RunInfo {
  std::int64_t time = 0;
  bool complete = true;
  std::string host;
  std::string source;
  std::uint64_t added = 0;
  std::uint64_t changed = 0;
  std::uint64_t vanished = 0;

  /// False if `row` is not a run's.
  bool take(const Row& row);
};

struct Version : Item {
  enum class State : std::uint8_t { live, replaced, gone };

  State state = State::live;
  std::int64_t gone_at = 0;
  /// The snapshots that had it live. `last` counts only once it no longer is.
  std::uint32_t first = 0;
  std::uint32_t last = 0;
  /// The mtime that its copy under its own name got, by which that copy is known again.
  std::optional<std::int64_t> copy_time;

  static std::optional<Version> parse(const Row& row);
  [[nodiscard]] bool is_live() const { return state == State::live; }
};

/// A path's versions, oldest first. The last is live or gone, and no other is live.
using History = std::vector<Version>;

/// The tree at one snapshot, and every other version that the backup keeps.
struct Manifest {
  enum class Edit { none, stamps, tree };

  SnapshotId id;
  RunInfo run;
  ByName<History> paths;
  /// The most that has been changed since it was read or written.
  Edit edit = Edit::none;

  bool take_row(const Row& row);
  [[nodiscard]] Result<std::string> bytes() const;

  [[nodiscard]] const Version* newest(std::string_view path) const;
  /// The version that this plain file is, going by its size and time.
  [[nodiscard]] const Version* holder(std::string_view path, const Entry& plain) const;
  [[nodiscard]] bool has(const Item& item) const;
  [[nodiscard]] DigestSet digests() const;

  /// Makes `item` the live version in snapshot `number`.
  void record(const Item& item, std::optional<std::int64_t> copy_time, std::uint32_t number);
  void mark_gone(std::string_view path, std::uint32_t number);
  /// Drops each path's oldest replaced versions, down to `most` with the newest. Gives how many.
  std::uint64_t keep_versions(std::size_t most);
  void note(Edit kind) { edit = std::max(edit, kind); }
};

}  // namespace stage::backup
