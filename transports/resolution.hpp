#pragma once

#include "transports/transport.hpp"

namespace stage {

/// `path`, then each shorter start of it, down to "." or "/".
std::vector<std::string> path_prefixes(std::string_view path);

/// What a place says of one prefix when links are followed. `target` holds its real path.
using PrefixAnswer = Result<Entry>;

/// Works out where a path leads, from one answer for each of its prefixes.
Result<Resolved> resolve_from(const std::vector<std::string>& prefixes,
                              const std::vector<PrefixAnswer>& answers);

}  // namespace stage
