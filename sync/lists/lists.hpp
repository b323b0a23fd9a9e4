#pragma once

#include "sync/scan/ignore.hpp"

// The patterns in the text files beside this one, which the build embeds.
namespace stage::lists {

const IgnoreRules& markers();
const IgnoreRules& editor_files();
const IgnoreRules& system_files();
const IgnoreRules& checkpoints();
const IgnoreRules& weights();
/// The same for one of the user's: with braces, and in lower case.
IgnoreRules checkpoint_rules(std::string_view lines);

}  // namespace stage::lists
