#pragma once

#include "cluster/site_folder.hpp"
#include "sync/options.hpp"

namespace stage::cli {

/// Null unless the folder lies on tape.
const cluster::Tape* tape_of(const cluster::SiteFolder& folder);

/// Makes the run send nothing unless all of its plan keeps the rules. `remedy` says what would.
void keep_rules_of(const cluster::Tape& tape, std::string remedy, SyncOptions& options);

}  // namespace stage::cli
