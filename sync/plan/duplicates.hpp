#pragma once

#include "sync/plan/run.hpp"

namespace stage {

/// Marks the steps whose content the destination has already, under another name.
Status find_duplicates(Run& run);

}  // namespace stage
