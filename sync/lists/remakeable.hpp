#pragma once

#include <string>

namespace stage::lists {

/// A kind of folder that can be made again. See remakeable.txt.
struct Remakeable {
  std::string sign;  ///< With a slash before it.
  bool is_inside = false;
  std::string what;
  bool is_a_cache = false;
};

/// The kind that this absolute path is a sign of, or null.
const Remakeable* remakeable_by(std::string_view path, bool is_folder);

/// Whether a folder of this name, in an environment, is its own.
bool is_part_of_an_environment(std::string_view name);

}  // namespace stage::lists
