#pragma once

#include "age/keys.hpp"

namespace stage::backup {

/// What a machine needs to add to one encrypted backup, and to list, check and prune it. It opens
/// no content. All but its first two members follow from the backup key.
struct JobKey {
  std::string id;  ///< Random, and no secret.
  /// Stage made the backup key, so that only the backup has it, under a passphrase.
  bool has_no_key_file = false;
  age::Recipient recipient;  ///< The backup key's public half.
  age::Identity catalogue;   ///< It opens manifests, indexes, marks and locks.
  age::Secret mac_key;

  static Result<JobKey> derive(const age::Identity& backup_key, std::string id,
                               bool has_no_key_file);
  static std::string fresh_id();

  /// Empty if a user's file holds none. One that is mistyped is an error.
  static Result<std::optional<JobKey>> find_in(std::string_view file);
  /// As a file, with a comment that says what it is.
  [[nodiscard]] std::string text() const;

  /// For the names of temporary files. The usual one would confirm a guess at the host and user.
  [[nodiscard]] std::string writer() const;
  /// Ties `content` to this backup and to `name`.
  [[nodiscard]] Result<std::string> mac_of(std::string_view name, std::string_view content) const;
};

/// What this run has for one backup.
struct Keys {
  JobKey job;
  std::optional<age::Identity> backup_key;
};

}  // namespace stage::backup
