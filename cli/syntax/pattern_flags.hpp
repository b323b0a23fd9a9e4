#pragma once

#include "cli/syntax/command.hpp"
#include "sync/scan/scope.hpp"

namespace stage::cli {

/// --include, --exclude and --exclude-from, with what people bring to them from rsync.
struct PatternFlags {
  std::vector<std::string> include;
  std::vector<std::string> exclude;
  std::vector<std::string> exclude_from;
  std::vector<std::string> order;  ///< The flags' names, as they were given.

  std::vector<Flag> flags();
  Status read_into(Filter& filter) const;
};

/// All of `file`, or with "-" of standard input.
Result<std::string> read_list(const std::string& file);

}  // namespace stage::cli
