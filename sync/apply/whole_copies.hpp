#pragma once

#include <set>

#include "sync/formats/glimpse.hpp"
#include "sync/plan/run.hpp"

// A half-written file does not replace a whole copy.
namespace stage {

/// Whether the step would put what an unfinished save leaves in the place of something else.
bool may_cost_a_whole_copy(const Run& run, const Step& step, Wholeness found, std::uint64_t size);

/// Those of the steps whose file at the destination is whole.
Result<std::set<const Step*>> whole_at_the_destination(const Run& run, std::vector<Step*> steps);

Error whole_copy_was_kept();

}  // namespace stage
