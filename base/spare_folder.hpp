#pragma once

#include "base/result.hpp"

namespace stage {

/// Where records and locks go while `state_folder` cannot be written, as with a full home. It lies
/// in /var/tmp, which is on another disk, has no quota and survives a restart.
std::string spare_folder_for(const std::string& state_folder);

/// Anyone can make a folder in /var/tmp, so one is believed only if it is ours alone.
bool is_private_folder(const std::string& path);

/// Fails if someone else has taken its name.
Status make_spare_folder(const std::string& path);

}  // namespace stage
