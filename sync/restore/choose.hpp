#pragma once

#include "base/hash_set.hpp"
#include "sync/restore/parts.hpp"
#include "sync/restore/view.hpp"
#include "sync/store/reading.hpp"

namespace stage::backup {

struct Choice {
  std::vector<std::string> globs;
  std::optional<When> at;
  std::optional<When> gone_since;
  bool newest = false;
  bool all = false;  ///< Also what was retired.

  /// Whether it asks for the folder as it should be now, and so for nothing that was retired.
  [[nodiscard]] bool is_plain() const { return !at && !gone_since && !newest && !all; }
};

struct ChosenItem {
  ArchivedItem archived;
  /// It may be a part or an owner, and so must be planned together with the others.
  bool is_entangled = false;
  /// It is live in the backup, and is not wanted if the destination has retired it since.
  bool may_be_retired = false;
  bool stands_in = false;  ///< For a later version that is cut.
  bool is_named = false;   ///< A PATTERN matches it, and not just a folder above it.
  auto fields() { return std::tie(archived, is_entangled, may_be_retired, stands_in, is_named); }
};

struct Chosen {
  std::uint32_t snapshot = 0;
  /// In the tree's order, each with the folders above it.
  Spool<ChosenItem> items;
  /// The digests of those folders' paths.
  HashSet folders;
  std::uint64_t left_as_retired = 0;  ///< Files and links.
  Parts parts;
  /// See git::is_landmark().
  std::set<std::string> landmarks;
};

/// Picks what to restore, and finds its content. `excluded` is left out. What is amiss with the
/// snapshot itself goes to `observer`.
Result<Chosen> choose_for_restore(const Reading& reading, const Choice& choice,
                                  const IgnoreRules& excluded, Observer& observer);

}  // namespace stage::backup
