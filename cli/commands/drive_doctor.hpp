#pragma once

#include "cli/context.hpp"
#include "cli/output/findings.hpp"

namespace stage::cli {

/// `doctor` for the drive of this name.
Result<ExitCode> examine_drive(const Place& folder, Findings& findings, Context& context);

}  // namespace stage::cli
