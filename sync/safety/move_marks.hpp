#pragma once

#include "sync/plan/run.hpp"

namespace stage {

/// Holds back the steps that would destroy what may be a moved file's only copy, though their own
/// ledger does not say so: the file was moved by another address of the same cluster, or a ledger
/// cannot be read.
void heed_move_marks(Run& run, const LedgerIndex& ledgers);

}  // namespace stage
