#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "transports/s3/settings.hpp"
#include "transports/sftp/sftp_transport.hpp"
#include "transports/ssh/ssh_host.hpp"

namespace stage {

struct HostConfig {
  ssh::Client client = ssh::Client::automatic;
  Millis timeout = ssh::kUsualTimeout;
  sftp::Tuning tuning;
  std::string alias;  ///< As it was written.
  std::string site;
};

struct DriveConfig {
  std::string account;  ///< The name that its login is saved under.
  std::string shared_drive;
};

struct Config {
  std::vector<std::string> exclude;
  std::vector<std::string> markers;      ///< Beside the built-in ones.
  std::vector<std::string> checkpoints;  ///< Likewise.
  std::string site;                      ///< This machine's.
  /// By alias, in lower case.
  std::map<std::string, HostConfig> hosts;
  /// By name, in lower case. "drive" is always there.
  std::map<std::string, DriveConfig> drives{{"drive", {"drive"}}};
  /// By name, in lower case.
  std::map<std::string, s3::Reference> stores;

  /// For `[user@]host`; the defaults if it has no section.
  [[nodiscard]] HostConfig settings_for(const std::string& host) const;
};

/// Reads `named`, or else the usual file if there is one.
Result<Config> load_config(const std::optional<std::string>& named);

Result<ssh::Client> parse_client(std::string_view text);

constexpr int kLongestTimeoutSeconds = 86'400;

}  // namespace stage
