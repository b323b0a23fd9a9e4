#pragma once

#include "transports/drive/folders.hpp"
#include "transports/drive/open_uploads.hpp"

namespace stage::drive {

/// What the calls of one transport share.
struct Drive {
  Items items;
  Folders folders{items};
  OpenUploads open_uploads;
};

}  // namespace stage::drive
