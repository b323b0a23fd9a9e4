#pragma once

#include "cli/transfer/transfer.hpp"

namespace stage::cli {

/// A bare `stage push` or `stage pull`: runs the current folder's last pair again, or with --all
/// each of them. The flags in `typed` are added to theirs, and the landings to `landings`.
Status repeat_last_pairs(const std::string& command, TransferFlags& typed, Context& context,
                         Tally& tally, std::vector<Landing>& landings);

}  // namespace stage::cli
