#pragma once

#include "cli/context.hpp"

namespace stage::cli {

/// A command line, parsed but not run.
struct Invocation {
  std::unique_ptr<Command> command;
  Syntax syntax;
  std::vector<Flag> flags;  ///< The common ones, and the command's.
  std::vector<std::string> operands;

  /// Looks up the command called `name`, and sets the three members above.
  Status choose(const std::string& name, CommonFlags& common);
  /// Sets the flags and the operands from what follows the name.
  Status parse(std::vector<std::string> words);

  [[nodiscard]] const Flag* find_flag(std::string_view long_name) const;
};

/// "--dry-run", of "-n,--dry-run".
std::string long_name_of(const Flag& flag);
/// Whether the flag of this long name says how places are reached.
bool is_a_setting(const std::string& long_name);
/// What it was given; for a switch that is on, one empty value.
std::vector<std::string> values_of(const Flag& flag);
/// Words that would set the `wanted` flags as they are now.
std::vector<std::string> words_for(const std::vector<Flag>& flags,
                                   const std::function<bool(const std::string&)>& wanted);

/// Fails as `usage`, with the flag's name and `why`, if one was given that is not among `but`.
Status refuse_flags(const std::vector<Flag>& flags, std::string_view but, const std::string& why);

}  // namespace stage::cli
