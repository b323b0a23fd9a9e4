#pragma once

#include "sync/plan/run.hpp"

// What the stages that carry a plan out have in common.
namespace stage {

using StepResult = std::function<void(Step&, Result<Outcome>)>;

/// Applies one change for each step, in one stream.
Status apply_to(Transport& place, const std::vector<Step*>& steps,
                const std::function<Change(Step&)>& change_for, const StepResult& done,
                const Cancel& cancel);

/// The steps in groups of equal depth, shallowest first.
std::vector<std::vector<Step*>> by_depth(const std::vector<Step*>& steps);

/// Whether the step's folder is missing after all. If so, the step is dropped.
bool lost_its_folder(const Run& run, Step& step);

/// Reports a change of time or mode that the destination refused.
void note_refusal(const Run& run, const Step& step, const Outcome& outcome);

}  // namespace stage
