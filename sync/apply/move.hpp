#pragma once

#include "sync/plan/run.hpp"

namespace stage {

/// For a plan made by comparing content: removes the source files that were found equal.
Status remove_verified_sources(Run& run, LedgerKeeper& keeper);

}  // namespace stage
