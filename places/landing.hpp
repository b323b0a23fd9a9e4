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
Result<std::vector<Landing>> plan_landings(const std::vector<Place>& sources, const Place& into);

/// The refusal of a folder aimed, without the slash, at one that holds something else.
Error folder_aimed_at_another(const Landing& landing, const std::string& real_name);

/// The refusal of a single file aimed at an existing folder without the slash.
Error file_aimed_at_folder(const Landing& landing);

}  // namespace stage
