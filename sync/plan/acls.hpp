#pragma once

#include "sync/plan/run.hpp"

namespace stage {

/// A copy gets no ACL. So it must not get the mask of one either, which a mode shows as if it were
/// the group's rights.
void leave_out_acl_masks(Run& run);

}  // namespace stage
