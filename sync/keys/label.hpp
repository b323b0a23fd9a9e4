#pragma once

#include "sync/keys/job_key.hpp"
#include "sync/packs/packs.hpp"

namespace stage::backup {

/// All that an encrypted backup says of itself in the clear. It lies at the top of the recipe, and
/// again where the first release looks for the newest manifest, so that this refuses the backup.
struct Label {
  std::string id;
  bool has_no_key_file = false;
  /// A MAC, by which a wrong key is told from damage.
  std::string check;

  static Result<Label> of(const JobKey& key);
  [[nodiscard]] bool fits(const JobKey& key) const;

  /// Empty if both of its files are lost or damaged.
  static Result<std::optional<Label>> read(Transport& place, const std::string& root,
                                           const Cancel& cancel);
  /// Its two files, by their paths below the root.
  [[nodiscard]] Result<std::map<std::string, std::string>> files() const;

  bool operator==(const Label&) const = default;
};

}  // namespace stage::backup
