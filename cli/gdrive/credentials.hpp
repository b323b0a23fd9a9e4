#pragma once

#include "cli/context.hpp"
#include "cli/gdrive/line.hpp"

namespace stage::cli::gdrive {

/// From a token flag, a service account, gdrive's token if its client is known, or else stage's
/// own login. No request is made yet.
Result<std::shared_ptr<drive::Api>> log_in(const Line& line, Context& context);

}  // namespace stage::cli::gdrive
