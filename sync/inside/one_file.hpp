#pragma once

#include "sync/inside/contents.hpp"

namespace stage {

/// A file up to this size is checked whole before any of it is handed on.
constexpr std::uint64_t kLargestHeldBack = 64 * kMiB;

struct FileReader {
  /// Hears which file it is, and may refuse it.
  std::function<Status(const backup::Item&)> on_found;
  /// False ends the reading, as `cancelled`.
  std::function<bool(std::string)> take;
};

/// Reads the file that is the container's part, through any links that stay inside. Without `at` it
/// is the newest whole version, even of a file that has gone.
Status read_contained(Transport& place, const Container& container,
                      const std::optional<backup::When>& at, const FileReader& reader,
                      Observer& observer, const Cancel& cancel);

}  // namespace stage
