#pragma once

#include "cluster/site_folder.hpp"

namespace stage::cluster {

/// Which limit a write met that failed for lack of room. Empty if that cannot be told, or if the
/// place's own error has said it. `failed_path` is relative to the folder, and may be empty.
std::string why_no_room(const SiteFolder& folder, const std::string& failed_path,
                        const Cancel& cancel);

}  // namespace stage::cluster
