#pragma once

#include "sync/plan/run.hpp"

namespace stage {

/// Refuses a plan whose deletions look like an accident.
Status guard_deletions(const Run& run);
Status guard_deletions(std::uint64_t removals, std::uint64_t source_files,
                       std::uint64_t destination_files);

}  // namespace stage
