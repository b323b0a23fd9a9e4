#include "places/kinds/ssh_kind.hpp"

#include <algorithm>

#include "base/own_folders.hpp"
#include "base/paths.hpp"
#include "base/text.hpp"
#include "transports/ssh/aliases.hpp"
#include "transports/ssh/settings.hpp"

namespace stage {

Result<SshKind::Account*> SshKind::account_for(const std::string& host) {
  {
    const std::lock_guard lock(mutex_);
    if (const auto known = by_host_.find(host); known != by_host_.end()) return known->second;
  }
  const HostConfig settings = access_.config.settings_for(host);
  STAGE_ASSIGN(auto opened, ssh::open_host({.destination = host,
                                            .config_file = access_.ssh_config,
                                            .client = access_.client.value_or(settings.client),
                                            .timeout = access_.timeout.value_or(settings.timeout),
                                            .askpass_helper = access_.askpass_helper,
                                            .log = access_.on_detail,
                                            .compress = access_.compress,
                                            .overrides = access_.ssh_overrides}));
  const std::lock_guard lock(mutex_);
  Account& account = by_identity_[opened->identity()];
  if (!account.transport)
    account.transport = std::make_unique<sftp::SftpTransport>(
        std::move(opened), settings.tuning,
        sftp::helper::Notes{join_path(state_folder(), "installed")}, access_.on_detail);
  by_host_[host] = &account;
  return &account;
}

Result<sftp::SftpTransport*> SshKind::transport_for(const std::string& host) {
  STAGE_ASSIGN(const Account* account, account_for(host));
  return account->transport.get();
}

Result<Transport*> SshKind::open(const std::string& host, const Cancel& cancel) {
  STAGE_ASSIGN(Account* const account, account_for(host));
  std::call_once(account->tried, [&] { account->login = account->transport->connect(cancel); });
  STAGE_TRY(account->login);
  return account->transport.get();
}

std::vector<std::string> SshKind::names() const {
  std::vector<std::string> names = ssh::host_aliases(access_.ssh_config);
  for (const std::string& alias : configured_names()) {
    if (ssh::is_safe_destination(alias)) names.push_back(alias);
  }
  std::sort(names.begin(), names.end());
  names.erase(std::unique(names.begin(), names.end()), names.end());
  return names;
}

std::vector<std::string> SshKind::configured_names() const {
  std::vector<std::string> names;
  for (const auto& [key, host] : access_.config.hosts) names.push_back(host.alias);
  return names;
}

// Not by `ssh -G`, which would run Match exec, and perhaps ask the DNS, about a local folder.
bool SshKind::suggests_a_colon(const std::string& word) const {
  const auto aliases = ssh::host_aliases(access_.ssh_config);
  return std::find(aliases.begin(), aliases.end(), ssh::without_user(word)) != aliases.end();
}

const cluster::Site* SshKind::site(const std::string& host) {
  const std::string chosen = access_.config.settings_for(host).site;
  if (!chosen.empty()) return &access_.sites.all().at(chosen);
  const auto transport = transport_for(host);
  if (!transport) return nullptr;
  return access_.sites.of_host({ssh::without_user(host), (*transport)->address().host});
}

}  // namespace stage
