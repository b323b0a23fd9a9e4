#pragma once

#include <map>

#include "cli/output/console.hpp"
#include "cli/syntax/command.hpp"
#include "cluster/sites.hpp"
#include "places/config.hpp"
#include "places/place.hpp"
#include "sync/state/ledger_keeper.hpp"
#include "transports/local/local_transport.hpp"

namespace stage::drive {
class Api;
}

namespace stage::cli {

/// The flags that every command takes.
struct CommonFlags {
  Console::Options output;
  bool help = false;
  bool compress = false;
  std::optional<std::string> log_file;
  std::optional<std::string> ssh_config;
  std::optional<std::string> config;
  std::optional<std::string> client;
  std::optional<std::string> timeout;

  std::vector<Flag> flags();
};

/// What a command has to work with.
struct Context {
  Console& console;
  const Cancel& interrupted;
  const CommonFlags& flags;
  std::string program;
  Config config;
  LocalTransport local;

  /// Checks the common flags, and opens the log.
  Status prepare();
  /// Reads the configuration, from `file` or the usual one, and the sites' profiles.
  Status read_settings(const std::optional<std::string>& file);

  /// For another process to run. A bare name is found on the PATH, as the shell did.
  [[nodiscard]] std::string own_path() const;

  /// Logs in if need be: once for each account, however many places and aliases name it.
  Result<Transport*> open(const Place& place);

  /// Not yet logged in, and not shared. Safe from any thread.
  [[nodiscard]] Result<std::unique_ptr<sftp::SftpTransport>> transport_to(
      const std::string& host) const;

  /// Logs in. If `host` is a slip away from a known name, the failure says so.
  Status connect(sftp::SftpTransport& transport, const std::string& host) const;

  State state();

  cluster::Sites sites;
  std::optional<ssh::Client> client;
  std::optional<Millis> timeout;
  std::map<std::string, Transport*> by_alias;
  std::map<std::string, std::unique_ptr<Transport>> by_account;
  std::map<std::string, std::shared_ptr<drive::Api>> drive_logins;
};

}  // namespace stage::cli
