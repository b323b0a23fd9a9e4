#pragma once

#include "sync/keys/job_key.hpp"
#include "tests/simulation/world.hpp"

namespace stage::simulation {

age::Identity backup_key();

/// The lock of "/backup" or of a copy of it, with its text changed, and sealed again if it was.
std::string with_lock_edited(const Disk& disk, const std::string& lock,
                             const std::function<std::string(std::string)>& edit);

}  // namespace stage::simulation
