#pragma once

#include "sync/plan/run.hpp"

namespace stage {

/// Holds back the steps that would destroy what may be a moved file's only copy, though their own
/// ledger does not say so: the file was moved by another address of the same cluster, or a ledger
/// cannot be read.
void heed_move_marks(Run& run, const LedgerIndex& ledgers);

/// The names in a folder that --move put there. `end` is as a ledger has it.
std::set<std::string> names_moved_into(const std::string& end, const LedgerIndex& ledgers);

}  // namespace stage
