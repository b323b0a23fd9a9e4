#pragma once

#include "transports/drive/items.hpp"

namespace stage::drive {

/// One thing that stage assumes of Google, and how it turned out.
struct Assumption {
  std::string name;
  std::string claim;
  Status outcome;
  bool is_needed = true;  ///< Otherwise stage copes without it, as the error's hint says.
};

/// Tries each in a new folder inside `place`, which it then removes.
Status try_assumptions(Items& items, const Node& place,
                       const std::function<void(const Assumption&)>& report, const Cancel& cancel);

}  // namespace stage::drive
