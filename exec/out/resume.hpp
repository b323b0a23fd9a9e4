#pragma once

#include "exec/out/output.hpp"

namespace stage::exec {

/// Fills the output's folder from its backup, and leaves no checkpoint there that is cut or half
/// written. `admit` has the last word on what is to come. Gives whether the backup had anything.
Result<bool> resume(const Output& output, const Admission& admit, const Log& log,
                    const Cancel& cancel);

}  // namespace stage::exec
