#pragma once

#include "sync/scan/ignore.hpp"

// The patterns in the text files beside this one, which the build embeds.
namespace stage::lists {

const IgnoreRules& markers();
const IgnoreRules& editor_files();
const IgnoreRules& system_files();

}  // namespace stage::lists
