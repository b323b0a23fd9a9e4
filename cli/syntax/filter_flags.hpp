#pragma once

#include "cli/context.hpp"
#include "cli/syntax/pattern_flags.hpp"
#include "sync/scan/scope.hpp"

namespace stage::cli {

/// The flags that choose which files a command reads, and how fast.
struct FilterFlags {
  PatternFlags patterns;
  std::optional<std::string> max_size;
  std::optional<std::string> min_size;
  std::optional<std::string> newer;
  std::optional<std::string> older;
  std::optional<std::string> files_from;
  bool from_nul = false;
  bool gitignore = false;
  bool follow_links = false;
  bool copy_unsafe_links = false;
  std::optional<std::string> bwlimit;

  std::vector<Flag> flags();
  /// For a command that takes every file that no pattern excludes.
  std::vector<Flag> pattern_and_rate_flags();
  [[nodiscard]] Result<Filter> filter(const Config& config) const;
  [[nodiscard]] bool reads_stdin() const {
    return files_from == "-" || std::ranges::count(patterns.exclude_from, "-") > 0;
  }
  /// Ages count back from now.
  [[nodiscard]] Result<FileLimits> limits() const;
  /// Zero for no limit.
  [[nodiscard]] Result<std::uint64_t> bytes_per_second() const;
};

/// The built-in ones, and the user's.
IgnoreRules markers_for(const Config& config);

}  // namespace stage::cli
