#pragma once

#include "transports/drive/folders.hpp"
#include "transports/drive/open_uploads.hpp"

namespace stage::drive {

/// What the calls of one transport share.
struct Drive {
  RecentWrites recent;
  Items items;
  Folders folders{items, recent};
  OpenUploads open_uploads;
  std::atomic<bool> is_known_to_remove = false;
  /// May add to what is set on an item as it is made, or gets new content.
  std::function<void(Metadata&, const std::string& path, Kind)> extra_metadata =
      [](Metadata&, const std::string&, Kind) {};
};

}  // namespace stage::drive
