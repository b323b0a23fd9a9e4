#pragma once

#include "cli/context.hpp"
#include "cli/output/findings.hpp"

namespace stage::cli {

/// `doctor` for a drive, tried in this folder or the nearest one above it.
Result<ExitCode> examine_drive(const Place& folder, Findings& findings, Context& context);

}  // namespace stage::cli
