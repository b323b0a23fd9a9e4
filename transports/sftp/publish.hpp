#pragma once

#include "transports/sftp/pipeline.hpp"

namespace stage::sftp {

struct Publication {
  LaneId lane = 0;
  std::string temporary;
  std::string path;
  std::optional<Stamp> replaces;
  std::function<void(Status)> done;
};

/// Renames `temporary` to `path`, provided that `path` holds `replaces`, or nothing if that is
/// empty. On failure the temporary file is removed.
void publish(Pipeline& pipeline, Publication publication);

}  // namespace stage::sftp
