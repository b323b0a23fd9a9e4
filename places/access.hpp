#pragma once

#include <functional>

#include "cluster/sites.hpp"
#include "places/config.hpp"
#include "sync/keys/keyring.hpp"
#include "transports/drive/credentials.hpp"

namespace stage {

/// All that decides how places are reached: the user's files, and what overrides them for one run.
struct Access {
  using Listener = std::function<void(const std::string&)>;

  Config config;
  cluster::Sites sites;
  std::string ssh_config;  ///< Empty for the usual files.
  ssh::Overrides ssh_overrides;
  std::optional<ssh::Client> client;
  std::optional<Millis> timeout;
  bool compress = false;
  drive::Leave drive;
  std::shared_ptr<backup::Keyring> keyring;
  std::string askpass_helper;  ///< See ssh::HostOptions.
  /// Hears how each login is made.
  Listener on_detail = [](const std::string& /*text*/) {};
  /// Hears what the user should know of, such as a long wait.
  Listener on_note = [](const std::string& /*text*/) {};

  /// Reads the configuration, from `file` or the usual one, and the user's site profiles.
  Status read_settings(const std::optional<std::string>& file);

  [[nodiscard]] Millis timeout_or_usual() const { return timeout.value_or(ssh::kUsualTimeout); }
};

}  // namespace stage
