#pragma once

#include "sync/fates/shift.hpp"
#include "sync/options.hpp"
#include "sync/restore/choose.hpp"

namespace stage::backup {

/// A chosen item, with what the destination has under its name.
struct WantedItem : ChosenItem {
  std::optional<Found> there;

  auto fields() { return std::tuple_cat(ChosenItem::fields(), std::tie(there)); }
  [[nodiscard]] const Item& item() const { return archived.item; }
};

/// Of the files that are there, and are left alone.
struct Differences {
  std::uint64_t files = 0;
  std::vector<std::string> first_paths;
  /// They have another time, and reading them all would have cost too much.
  std::uint64_t unread = 0;
};

/// What is left for the engine to decide, once the destination has been listed.
struct Wanted {
  /// In the tree's order.
  Spool<WantedItem> items;
  std::uint64_t left_existing = 0;
  std::uint64_t left_as_retired = 0;
  Differences differences;
  Demand missing;
  /// By folder, the names that only the destination has and that bear on a restore.
  ByName<Listing> bystanders;
  /// The folders that lack a file which is left out for its size or age.
  std::set<std::string> limited_folders;
};

/// It lists only the folders that have chosen items, unless what is missing may have been retired.
Result<Wanted> hold_against_destination(Chosen& chosen, const Resolved& to,
                                        const SyncOptions& options, const FateRules& fates,
                                        const Reading& reading);

}  // namespace stage::backup
