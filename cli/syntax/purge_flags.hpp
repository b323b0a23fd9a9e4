#pragma once

#include "cli/syntax/command.hpp"
#include "cluster/forecast.hpp"

namespace stage::cli {

/// --after and --by, which say when files expire.
std::vector<Flag> purge_flags(cluster::GivenRule& given);

}  // namespace stage::cli
