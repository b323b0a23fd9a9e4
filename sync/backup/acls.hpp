#pragma once

#include "sync/backup/manifest.hpp"
#include "sync/copy/copier.hpp"
#include "sync/scan/tree.hpp"

namespace stage::backup {

/// A backup keeps no ACL, so it must not keep the mask of one as the group's rights.
void leave_out_acl_masks(Tree& source, const std::string& root, const Manifest& saved,
                         const Endpoints& ends);

}  // namespace stage::backup
