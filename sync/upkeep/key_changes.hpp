#pragma once

#include "sync/keys/ways_in.hpp"
#include "sync/store/reading.hpp"

// Letting people into an encrypted backup, and out. No data is rewritten.
namespace stage::backup {

/// Finds its keys. Fails as `usage` if it is not encrypted.
Status require_encrypted(const BackupFolder& backup, const Cancel& cancel);

/// For `colleague`, or without one for a passphrase, which is asked for.
Status add_way_in(const BackupFolder& backup, const std::string& name,
                  const std::optional<age::Recipient>& colleague, Observer& observer,
                  const Cancel& cancel);

/// Fails as `guard` if it is the only one, and the backup key is nowhere else.
Status remove_way_in(const BackupFolder& backup, const std::string& name, Observer& observer,
                     const Cancel& cancel);

}  // namespace stage::backup
