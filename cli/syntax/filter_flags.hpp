#pragma once

#include "cli/context.hpp"
#include "sync/scan/scope.hpp"

namespace stage::cli {

/// The flags that choose which files a command reads, and how fast.
struct FilterFlags {
  std::vector<std::string> exclude;
  std::vector<std::string> include;
  std::optional<std::string> files_from;
  bool from_nul = false;
  bool follow_links = false;
  std::optional<std::string> bwlimit;

  std::vector<Flag> flags();
  [[nodiscard]] Result<Filter> filter(const Config& config) const;
  /// Zero for no limit.
  [[nodiscard]] Result<std::uint64_t> bytes_per_second() const;
};

}  // namespace stage::cli
