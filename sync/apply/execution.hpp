#pragma once

#include "sync/plan/run.hpp"

// The stages that carry a plan out, in the order that execute() calls them.
namespace stage {

/// Lets us write in read-only folders. close_folders() puts their modes back.
Status open_folders(Run& run);
/// Removes our own litter, and whatever is to be replaced by something of another kind.
Status make_way(Run& run);
Status make_folders(Run& run);
/// Before anything is replaced or renamed, as that may be what they are copied from.
Status copy_duplicates(Run& run);
Status rename_moved(Run& run);
Status send_files(Run& run);
/// After the files, so that nothing is ever written through a link that came from the source.
Status make_links(Run& run);
Status fix_metadata(Run& run);
Status make_hard_links(Run& run);
Status remove_extras(Run& run);
/// Last, since every change inside a folder moves its time.
Status close_folders(Run& run);

/// With `as_a_phase`, the observer is told that copying begins.
Status send_steps(Run& run, std::vector<Step*> files, bool as_a_phase);
/// Whether all could be made. Those that could not are left as they were.
Result<bool> try_making_folders(const Run& run, const std::vector<Step*>& folders);

using StepResult = std::function<void(Step&, Result<Outcome>)>;

/// Applies one change for each step, in one stream.
Status apply_to(Transport& place, const std::vector<Step*>& steps,
                const std::function<Change(const Step&)>& change_for, const StepResult& done,
                const Cancel& cancel);

/// The steps in groups of equal depth, shallowest first.
std::vector<std::vector<Step*>> by_depth(const std::vector<Step*>& steps);

/// Whether the step's folder is missing after all. If so, the step is dropped.
bool lost_its_folder(const Run& run, Step& step);

/// Reports a change of time or mode that the destination refused.
void note_refusal(const Run& run, const Step& step, const Outcome& outcome);

}  // namespace stage
