#pragma once

#include "transports/drive/drive.hpp"

namespace stage::drive {

struct TypedPath {
  /// A node for each name, as far as the path exists.
  std::vector<Node> chain;
  /// The other items that the same names lead to.
  std::vector<std::string> other_ids;
};

/// Follows a path that the user typed, through shortcuts too. Where folders share a name, it takes
/// the way that leads furthest: under the drive.file scope, stage makes a second folder beside one
/// that it cannot see.
Result<TypedPath> follow(Drive& drive, const std::vector<std::string>& names, const Cancel& cancel);

}  // namespace stage::drive
