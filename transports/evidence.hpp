#pragma once

#include <optional>
#include <string>
#include <utility>

#include "transports/entry.hpp"

namespace stage {

/// Shows that a check made in this run found that one file may be removed or replaced. A transport
/// does neither without it, and only Checks, in sync/safety, can make it.
class Evidence {
public:
  [[nodiscard]] const std::string& path() const { return path_; }
  /// The file as the check saw it. If it has changed since, the transport leaves it alone.
  /// Empty where the name is all that matters: a file in stage's own formats, or an id.
  [[nodiscard]] const std::optional<Entry>& seen() const { return seen_; }

private:
  friend class Checks;
  Evidence(std::string path, std::optional<Entry> seen)
      : path_(std::move(path)), seen_(std::move(seen)) {}

  std::string path_;
  std::optional<Entry> seen_;
};

}  // namespace stage
