#pragma once

#include "transports/drive/drive.hpp"

namespace stage::drive {

/// Where something is about to be written, and what is there.
struct Spot {
  std::string folder_id;
  /// Drive's rename does not replace, so this gets new content under its own id.
  std::optional<Node> old;
};

/// Fails as `changed` unless `path` is free, or holds `replaces`.
Result<Spot> find_spot(Drive& drive, const std::string& path, const std::optional<Stamp>& replaces,
                       const Cancel& cancel);

/// Writes a small file, or a link to `content`, in one request.
Result<Node> publish_whole(Drive& drive, const WriteTarget& target, std::string_view content,
                           Kind kind, const Cancel& cancel);

/// Makes a new file as Drive's own copy of the target's base.
Result<Node> publish_copy(Drive& drive, const WriteTarget& target,
                          const std::optional<Digest>& digest, const Cancel& cancel);

/// Drive has no exclusive create. So after making an item, this lists its folder, and gives the
/// others of its name, the one that counts first.
Result<std::vector<Node>> rivals_of(Drive& drive, const Node& made, const Cancel& cancel);

/// If other items have its name, removes the new one and fails as `changed`.
Status yield_to_rivals(Drive& drive, const std::string& path, const Node& made,
                       const Cancel& cancel);

Error checksum_differs();

}  // namespace stage::drive
