#pragma once

#include "cli/context.hpp"
#include "cli/output/findings.hpp"

namespace stage::cli {

/// Tries all that stage needs of a store, in a folder of its own inside `folder`.
Result<ExitCode> examine_store(const Place& folder, Findings& findings, Context& context);

}  // namespace stage::cli
