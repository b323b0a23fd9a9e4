#pragma once

#include "sync/keys/keyring.hpp"
#include "sync/keys/label.hpp"

namespace stage::backup {

/// Finds the keys of one encrypted backup among those that a run can come by.
struct Unlocker {
  Transport& place;
  const std::string& root;
  const std::string& shown;
  const Keyring& keyring;
  const Cancel& cancel;

  /// With `insists`, a given key that does not fit is an error even if a kept one does.
  [[nodiscard]] Result<Keys> unlock(const std::optional<Pin>& pin, bool insists) const;
  /// For a run that has only the job key, and is to read content. `work` says what for.
  [[nodiscard]] Result<Keys> with_backup_key(const JobKey& job, std::string_view work) const;
};

/// For a place where this machine has seen an encrypted backup, and now sees something else.
Error not_as_pinned(const std::string& backup, std::string_view how);

}  // namespace stage::backup
