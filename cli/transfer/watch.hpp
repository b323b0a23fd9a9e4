#pragma once

#include "cli/transfer/transfer.hpp"

namespace stage::cli {

/// Runs the transfer, and again whenever its sources change. It ends only with a failure, or
/// Ctrl-C.
Status watch(Transfer& transfer, TransferFlags& flags, Context& context,
             const std::function<void()>& after_first_run);

}  // namespace stage::cli
