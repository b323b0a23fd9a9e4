#pragma once

#include <set>

#include "sync/events.hpp"
#include "sync/scan/scope.hpp"
#include "sync/state/record.hpp"

namespace stage {

/// One side's whole tree, by path. The root's path is empty.
struct Tree {
  ByName<Entry> entries;
  ByName<Entry> temporaries;
  /// The folders that were listed in full.
  ByName<Scope> listed;
  /// Paths that are there, but have no entry: they could not be read, or this run passes them over.
  std::set<std::string, std::less<>> unexamined;

  /// The mode of an entry, without the rights that the folders above it keep anyone from using.
  [[nodiscard]] std::uint16_t usable_mode(std::string_view path) const;
  /// Whether the scan would have found `path` if it were there.
  [[nodiscard]] bool confirms_absent(std::string_view path, bool is_folder) const;
};

/// What cannot be read goes to the observer, except the root: that fails the scan.
/// `on_bytes` is told the size of the files found so far.
Result<Tree> scan_tree(Transport& place, const std::string& root, const Entry& root_entry,
                       const Filter& filter, Observer& observer, const Cancel& cancel,
                       const std::function<void(std::uint64_t)>& on_bytes = {});

}  // namespace stage
