#pragma once

#include <variant>

#include "sync/restore/parts.hpp"

namespace stage::backup {

/// A snapshot by its number, or a moment in seconds since 1970.
struct SnapshotNumber {
  std::uint32_t value = 0;
};
using When = std::variant<SnapshotNumber, std::int64_t>;

struct Choice {
  std::vector<std::string> globs;
  std::optional<When> at;
  std::optional<When> gone_since;
  bool newest = false;
};

struct Chosen {
  std::uint32_t snapshot = 0;
  ByName<ArchivedItem> items;
  Parts parts;
};

/// Picks what to restore from a loaded store, and finds its content. Pass the result to Archive.
Result<Chosen> choose_for_restore(Store& store, const Choice& choice, Observer& observer,
                                  const Cancel& cancel);

}  // namespace stage::backup
