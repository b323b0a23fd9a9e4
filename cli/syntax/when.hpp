#pragma once

#include "cli/syntax/command.hpp"
#include "cli/syntax/times.hpp"
#include "sync/restore/view.hpp"

namespace stage::cli {

/// A snapshot's number, a date, an age, or else a tag.
Result<backup::When> parse_when(std::string_view text, Edge edge);

/// The same for a flag, which may not have been given.
Result<std::optional<backup::When>> when_of(const std::optional<std::string>& text, Edge edge,
                                            const std::string& flag);
Flag at_flag(std::optional<std::string>& at, const std::string& meaning);

/// Refuses a name that parse_when() would take for something else.
Result<std::string> parse_tag(std::string_view text);

}  // namespace stage::cli
