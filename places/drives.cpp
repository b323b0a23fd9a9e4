#include "places/drives.hpp"

#include <fmt/format.h>

#include "base/own_folders.hpp"
#include "base/paths.hpp"
#include "base/text.hpp"

namespace stage {

const DriveConfig* find_drive(const Config& config, const std::string& host) {
  const auto found = config.drives.find(lowercase(host));
  // Only this spelling is reserved, so "Drive" may be a host of ssh's.
  if (found == config.drives.end() || (found->first == "drive" && host != "drive")) return nullptr;
  return &found->second;
}

drive::Account account_of(const DriveConfig& drive) {
  return {credentials_folder(), drive.account,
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

}  // namespace stage
