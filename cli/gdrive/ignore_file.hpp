#pragma once

#include "base/result.hpp"
#include "sync/scan/ignore.hpp"

namespace stage::cli::gdrive {

/// The rules of the .gdriveignore in `folder`, which leave out what they did for gdrive.
Result<IgnoreRules> read_ignore_file(const std::string& folder);

}  // namespace stage::cli::gdrive
