#pragma once

#include <vector>

#include "places/place.hpp"

namespace stage {

/// A source, and the full name that its copy gets.
struct Landing {
  Place source;
  Place destination;
  /// DEST was typed as the copy's own name.
  bool named = false;
};

/// Where each source lands. It depends on the words alone, never on what exists.
Result<std::vector<Landing>> plan_landings(const std::vector<std::string>& sources,
                                           const std::string& destination);

/// The refusal of a single file aimed at an existing folder without the slash.
Error file_aimed_at_folder(const Landing& landing);

}  // namespace stage
