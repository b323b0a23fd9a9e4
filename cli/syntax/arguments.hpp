#pragma once

#include "cli/syntax/command.hpp"

namespace stage::cli {

/// Sets the flags' targets from `words`, and gives the operands.
Result<std::vector<std::string>> parse_arguments(const std::vector<Flag>& flags,
                                                 std::vector<std::string> words);

/// The one that `word` names, if it takes a value.
const Flag* find_flag_with_value(const std::vector<Flag>& flags, const std::string& word);

/// The command's name may come after flags that every command takes.
std::vector<std::string>::const_iterator find_command_name(const std::vector<Flag>& common_flags,
                                                           const std::vector<std::string>& words);
/// Removes that name from `words`.
std::optional<std::string> take_command_name(const std::vector<Flag>& common_flags,
                                             std::vector<std::string>& words);

}  // namespace stage::cli
