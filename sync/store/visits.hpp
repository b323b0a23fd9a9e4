#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "base/cancel.hpp"
#include "base/result.hpp"

namespace stage::backup {

struct Store;

/// A run that made no snapshot. A small mark in the backup tells other machines of the latest.
struct Visit {
  enum class Of : std::uint8_t { backup, check, read, fault };

  Of of = Of::backup;
  std::int64_t time = 0;
  /// Tells the folder where it was made, as marks are copied along with a backup.
  std::uint32_t folder = 0;

  /// `path` is below the backup's root.
  static std::optional<Visit> parse(std::string_view path);
  [[nodiscard]] std::string path() const;
  [[nodiscard]] bool is_a_check() const { return of != Of::backup; }
  /// A copy is as fresh as its original was, but no check of that speaks for it.
  [[nodiscard]] bool counts_for(const Store& store) const;
  auto operator<=>(const Visit&) const = default;
};

std::string_view word_for(Visit::Of of);
std::optional<Visit::Of> parse_visit_word(std::string_view word);

/// Leaves a mark for now, in place of the earlier ones of its kind. A backup that cannot be written
/// to goes without.
Visit note_visit(const Store& store, Visit::Of of, const Cancel& cancel);

}  // namespace stage::backup
