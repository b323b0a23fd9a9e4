#pragma once

#include "base/records.hpp"
#include "sync/events.hpp"
#include "sync/scan/scope.hpp"
#include "sync/state/record.hpp"

namespace stage {

/// A name that a scan has come upon.
struct Found {
  std::string path;  ///< Empty for the root.
  Entry entry;       ///< Without its name.
  /// False if it could not be read, or this run passes it over.
  bool examined = true;

  auto fields() { return std::tie(path, entry, examined); }
};

/// One side's whole tree, of any size.
struct Tree {
  /// In the order of compare_paths().
  Spool<Found> found;
  ByName<Entry> temporaries;
  /// The root's, and those of the folders that have an ignore file.
  ByName<Scope> scopes;
  /// The most of any file's Entry::unsettled_ms.
  std::uint16_t unsettled_ms = 0;
  bool holds_files = false;  ///< Or links, that no pattern excludes.
};

struct ScanHooks {
  /// Is told the size of the files found so far.
  std::function<void(std::uint64_t)> on_bytes;
  /// Says which files and folders are not to be examined.
  std::function<bool(const std::string& path, const Entry&)> passes_over;
};

/// What cannot be read goes to the observer, except the root: that fails the scan. A root that does
/// not exist gives an empty tree.
Result<Tree> scan_tree(Transport& place, const Resolved& root, const Filter& filter,
                       Observer& observer, const Cancel& cancel, const ScanHooks& hooks = {});

/// Whether a scan of `root` would never enter the folder `path`, which is relative to it.
Result<bool> is_left_out(Transport& place, const std::string& root, const Filter& filter,
                         std::string_view path, const Cancel& cancel);

}  // namespace stage
