#pragma once

#include "sync/store/reading.hpp"

namespace stage {

/// A backup or a set of shards: a folder whose files are not those that it holds.
struct Container {
  enum class Form : std::uint8_t { backup, shards };

  Form form;
  std::string root;
  std::string part;                      ///< The path that is meant within it. Empty for all.
  std::string shown;                     ///< What to call it in a message.
  std::shared_ptr<backup::Vault> vault;  ///< A backup's.

  [[nodiscard]] bool is_a_backup() const { return form == Form::backup; }
  [[nodiscard]] backup::BackupFolder as_backup() const {
    return {vault, {root, Entry{.kind = Kind::folder}}};
  }
  /// What to read its items' locations from, if it lies in `place`.
  [[nodiscard]] Transport& reader(Transport& place) const { return vault ? *vault : place; }
  /// See Vault::require_content(). It must have been listed.
  [[nodiscard]] Status require_content(std::string_view work, const Cancel& cancel) const {
    return vault ? vault->require_content(work, cancel) : Status{};
  }
  void show_as(std::string name);
  [[nodiscard]] Error lacks(std::string_view path) const;
};

/// To tell shards takes a listing of their folder.
enum class Look : std::uint8_t { for_any, for_backups };

/// The innermost one that `path` is, or lies in. A container's own files lie in none.
Result<std::optional<Container>> container_at(Transport& place, const Resolved& path, Look look,
                                              const std::shared_ptr<backup::Keyring>& keyring,
                                              const Cancel& cancel);

/// Those at or below `folder`, by their paths. None is looked for inside another.
Result<std::vector<Container>> containers_below(Transport& place, const std::string& folder,
                                                const std::shared_ptr<backup::Keyring>& keyring,
                                                Observer& observer, const Cancel& cancel);

}  // namespace stage
