#pragma once

#include <variant>

#include "sync/store/store.hpp"

namespace stage::backup {

struct SnapshotNumber {
  std::uint32_t value = 0;
};
struct Tag {
  std::string name;
};
/// A snapshot by its number or tag, or a moment in seconds since 1970.
using When = std::variant<SnapshotNumber, Tag, std::int64_t>;
/// "now" is read before the login, and still means all that there is afterwards.
constexpr std::int64_t kLongestLogin = 10 * kMinute;

/// A backup's histories as they stood at one snapshot.
struct View {
  std::uint32_t number = 0;
  /// Then all that is left of it are the files that it had, and that have vanished since.
  bool is_pruned = false;

  /// Empty if the path was not known by then.
  [[nodiscard]] History of(History history) const;
};

/// The newest snapshot, or the last at or before `when`. It says what is amiss with that one. With
/// `may_be_pruned`, a number is taken even if its snapshot is no longer there.
Result<View> find_view(const Store& store, const std::optional<When>& when, bool may_be_pruned,
                       Observer& observer);

/// The latest snapshot that has the tag.
Result<SnapshotNumber> find_tagged(const Snapshots& snapshots, const Tag& tag);

}  // namespace stage::backup
