#pragma once

#include "cli/syntax/times.hpp"
#include "sync/restore/view.hpp"

namespace stage::cli {

/// A snapshot's number, a date, an age, or else a tag.
Result<backup::When> parse_when(std::string_view text, Edge edge);

/// Refuses a name that parse_when() would take for something else.
Result<std::string> parse_tag(std::string_view text);

}  // namespace stage::cli
