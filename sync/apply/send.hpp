#pragma once

#include "sync/plan/run.hpp"

namespace stage {

/// Before anything is replaced or renamed, as that may be what they are copied from.
Status copy_duplicates(Run& run);
Status send_files(Run& run);

/// Tells the observer that a phase of copying begins.
void announce_copying(const Run& run, const std::vector<Step*>& files);
/// Called from several threads.
using OnPublished = std::function<void(const Step&, const Outcome&)>;
Status send_steps(Run& run, std::vector<Step*> files, const OnPublished& on_published = {});

}  // namespace stage
