#pragma once

#include <cstdint>
#include <string>

#include "base/result.hpp"

namespace stage::cli {

/// Which end of a day, or of a minute, is meant when no finer time is given.
enum class Edge { start, end };

/// A date in local time or an age before `now`, as seconds since 1970.
Result<std::int64_t> parse_moment(std::string_view text, Edge edge, std::int64_t now);

}  // namespace stage::cli
