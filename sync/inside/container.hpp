#pragma once

#include "sync/store/reading.hpp"

namespace stage {

/// A backup or a set of shards: a folder whose files are not those that it holds.
struct Container {
  enum class Form : std::uint8_t { backup, shards };

  Form form;
  std::string root;
  std::string part;   ///< The path that is meant within it. Empty for all.
  std::string shown;  ///< What to call it in a message.

  [[nodiscard]] bool is_a_backup() const { return form == Form::backup; }
  [[nodiscard]] backup::BackupFolder as_backup(Transport& place) const {
    return {place, {root, Entry{.kind = Kind::folder}}, shown};
  }
  [[nodiscard]] Error lacks(std::string_view path) const;
};

/// To tell shards takes a listing of their folder.
enum class Look : std::uint8_t { for_any, for_backups };

/// The innermost one that `path` is, or lies in. A container's own files lie in none.
Result<std::optional<Container>> container_at(Transport& place, const Resolved& path, Look look,
                                              const Cancel& cancel);

/// Those at or below `folder`, by their paths. None is looked for inside another.
Result<std::vector<Container>> containers_below(Transport& place, const std::string& folder,
                                                Observer& observer, const Cancel& cancel);

}  // namespace stage
