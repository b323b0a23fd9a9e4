#pragma once

#include "base/json.hpp"
#include "sync/usage/culprits.hpp"

namespace stage::cli {

/// A column of percentages, or with `in_bytes` of sizes.
struct ShareColumn {
  Share share;
  const char* title;
  const char* key;  ///< In JSON, after "bytes_" and "files_".
  bool in_bytes = false;
};

/// With a heading. A folder that can be made again has a star.
std::vector<std::string> usage_lines(const Usage& usage, const std::vector<Culprit>& rows, Heavy by,
                                     const std::vector<ShareColumn>& columns);

std::vector<std::string> owner_lines(const Usage& usage,
                                     const std::map<std::uint32_t, std::string>& names);

Json weight_as_json(const Weight& folder, const std::vector<ShareColumn>& columns);

}  // namespace stage::cli
