#pragma once

#include "transports/drive/credentials.hpp"

// The files that users bring to `stage login`. Errors are `usage`, and never quote the content.
namespace stage::drive {

/// client_secret.json, as Google's console gives it.
Result<Client> read_client(const std::string& path);

/// Without a scope, which is for the caller to choose.
Result<Credentials> read_service_account(const std::string& path);

struct Imported {
  /// The client is empty if the file does not name it.
  Credentials credentials;
  std::string shared_drive;
  std::string root_folder;
};

/// An rclone.conf, or gdrive's token file. `remote` chooses among the former's Drive remotes.
Result<Imported> read_other_login(const std::string& path, const std::string& remote);

}  // namespace stage::drive
