#include "cli/drives.hpp"

#include <fmt/format.h>

#include "base/own_folders.hpp"
#include "base/paths.hpp"
#include "base/text.hpp"
#include "transports/drive/drive_transport.hpp"

namespace stage::cli {

const DriveConfig* find_drive(const Config& config, const std::string& host) {
  const auto found = config.drives.find(lowercase(host));
  // Only this spelling is reserved, so "Drive" may be a host of ssh's.
  if (found == config.drives.end() || (found->first == "drive" && host != "drive")) return nullptr;
  return &found->second;
}

bool is_ssh_host(const Config& config, const std::string& host) {
  return !host.empty() && find_drive(config, host) == nullptr;
}

drive::Account account_of(const DriveConfig& drive) {
  return {join_path(config_folder(), "credentials"), drive.account,
          drive.account == "drive" ? "stage login" : "stage login " + drive.account};
}

Result<drive::Account> account_named(const Config& config,
                                     const std::vector<std::string>& operands) {
  std::string name = operands.empty() ? "drive" : lowercase(operands[0]);
  if (name.ends_with(':')) name.pop_back();
  if (const DriveConfig* drive = find_drive(config, name)) return account_of(*drive);
  for (const auto& [other, drive] : config.drives) {
    if (drive.account == name) return account_of(drive);
  }
  return usage_error("there is no drive named " + printable(operands[0]),
                     fmt::format("add the line [drives.{}] to {}", printable(name),
                                 printable(join_path(config_folder(), "config.toml"))));
}

Millis drive_timeout(const Context& context) {
  return context.timeout.value_or(ssh::kUsualTimeout);
}

Result<std::unique_ptr<Transport>> open_drive(const DriveConfig& drive, Context& context) {
  std::shared_ptr<drive::Api>& api = context.drive_logins[drive.account];
  if (!api) {
    const drive::Account account = account_of(drive);
    STAGE_ASSIGN(drive::Credentials credentials, account.load());
    context.console.detail("Google Drive: logged in as " + printable(credentials.email));
    api = std::make_shared<drive::Api>(account, std::move(credentials), drive_timeout(context));
    api->note = [&console = context.console](const std::string& text) { console.note(text); };
  }
  return {std::make_unique<drive::DriveTransport>(api, drive.shared_drive,
                                                  join_path(state_folder(), "uploads"))};
}

}  // namespace stage::cli
