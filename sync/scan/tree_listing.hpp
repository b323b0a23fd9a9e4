#pragma once

#include "sync/events.hpp"
#include "transports/transport.hpp"

namespace stage {

struct TreeListing {
  bool recursive = true;
  /// A folder that goes away before it is listed is no problem.
  bool folders_may_vanish = false;
  bool sizes_suffice = false;  ///< See ListShortcuts.
  /// Called at the start, and again when a lost link makes the listing start over.
  std::function<void()> on_start;
  /// The entry's name is its path below the root.
  std::function<void(Entry)> on_entry;
};

/// Shows every entry below `root`, in no order, with no filter and without keeping any. Links are
/// not followed. What cannot be listed or looked at goes to the observer.
Status list_tree(Transport& place, const std::string& root, const TreeListing& listing,
                 Observer& observer, const Cancel& cancel);

struct ListedRoot {
  std::string path;
  std::string shown;  ///< What its paths start with in reports.
};
/// The same for several at once. `take` stands in for `on_entry`, and is given the root's number.
Status list_trees(Transport& place, const std::map<std::size_t, ListedRoot>& roots,
                  const TreeListing& listing, const std::function<void(std::size_t, Entry)>& take,
                  Observer& observer, const Cancel& cancel);

}  // namespace stage
