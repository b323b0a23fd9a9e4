#pragma once

#include <future>
#include <set>

#include "cli/gdrive/client.hpp"

namespace stage::cli::gdrive {

/// A folder on Drive as one side of a sync. gdrive finds a sync's items by "marks": properties on
/// Drive that another OAuth client cannot see. So stage goes by the folders' listings, and writes
/// the marks only for gdrive's sake.
class SyncRoot {
public:
  /// Makes the folder the transport's root, and starts listing all of it.
  SyncRoot(std::string id, bool for_deleting, Client& client);
  ~SyncRoot() { stop_.request(); }

  /// Fails unless it is a folder outside the trash.
  Result<Resolved> open();
  [[nodiscard]] std::string name() const { return root_.text("/name"); }
  [[nodiscard]] bool is_in_a_shared_drive() const { return !root_.text("/driveId").empty(); }

  /// So that `sync list` and the real gdrive know it.
  /// With `adopt`, what an unmarked folder holds now counts as synced, its marks being hidden.
  Status mark(bool adopt);
  /// Whether the item at `path` may have come from a sync, and so may be deleted by one.
  Result<bool> is_synced(const std::string& path, bool adopt);

private:
  Result<std::set<std::string>> look_ahead(bool for_deleting);

  const std::string id_;
  Client& client_;
  Json root_;
  Cancel stop_;
  std::shared_future<Result<std::set<std::string>>> marked_;
  std::future<void> listing_top_;
};

Status list_sync_roots(const Line& line, Client& client);
Status list_sync_content(const Line& line, Client& client);

}  // namespace stage::cli::gdrive
