#pragma once

#include "sync/plan/run.hpp"

namespace stage {

/// For -H: marks the steps that are further names of one file in the source.
Status find_hard_links(Run& run);

}  // namespace stage
