#include "places/config.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/files.hpp"
#include "base/own_folders.hpp"
#include "base/paths.hpp"
#include "base/spelling.hpp"
#include "base/text.hpp"
#include "base/toml.hpp"

namespace stage {
namespace {

constexpr int kVersion = 1;

Error wrong(const toml::node& node, const std::string& what, std::string hint = "") {
  return usage_error(fmt::format("line {}: {}", node.source().begin.line, what), std::move(hint));
}

Error unknown_key(const toml::node& node, const std::string& key,
                  const std::vector<std::string>& known) {
  return wrong(
      node, "there is no setting " + printable(key),
      suggestion(key, known, fmt::format("the settings here are {}", fmt::join(known, ", "))));
}

Result<int> whole_number(const toml::node& node, const std::string& key, int most) {
  const auto value = node.is_number() ? node.value<int>() : std::nullopt;
  if (value && *value >= 1 && *value <= most) return *value;
  return wrong(node, fmt::format("{} must be a whole number from 1 to {}", key, most));
}

Status read_site(const toml::node& node, std::string& site) {
  site = lowercase(trimmed(node.value_or(std::string())));
  return site.empty() ? wrong(node, "site must be the name of a profile, such as \"narval\"")
                      : Status{};
}

Status read_host_setting(const std::string& key, const toml::node& node, HostConfig& host) {
  if (key == "ssh") {
    const auto client = parse_client(node.value_or(std::string()));
    if (!client) return wrong(node, "ssh must be \"auto\", \"libssh\" or \"openssh\"");
    host.client = *client;
  } else if (key == "connections") {
    STAGE_ASSIGN(host.tuning.connections, whole_number(node, key, sftp::Tuning{}.connections));
  } else if (key == "channels") {
    STAGE_ASSIGN(host.tuning.channels, whole_number(node, key, sftp::Tuning{}.channels));
  } else if (key == "timeout") {
    STAGE_ASSIGN(const int seconds, whole_number(node, key, kLongestTimeoutSeconds));
    host.timeout = std::chrono::seconds(seconds);
  } else if (key == "site") {
    return read_site(node, host.site);
  } else if (key == "shell") {
    if (!node.is_boolean()) return wrong(node, "shell must be true or false");
    host.tuning.shell = node.value_or(true);
  } else {
    return unknown_key(node, key, {"ssh", "connections", "channels", "shell", "timeout", "site"});
  }
  return {};
}

Status read_hosts(const toml::node& hosts, Config& config) {
  if (!hosts.is_table()) return wrong(hosts, "hosts must be written as [hosts.NAME] sections");
  for (const auto& [alias, settings] : *hosts.as_table()) {
    if (!settings.is_table()) return wrong(settings, "a host's settings go under [hosts.NAME]");
    HostConfig& host = config.hosts[lowercase(alias.str())];
    host.alias = alias.str();
    for (const auto& [key, node] : *settings.as_table()) {
      if (node.is_table())
        return wrong(node, "a host name with dots needs quotes", "write [hosts.\"a.b\"]");
      STAGE_TRY(read_host_setting(lowercase(key.str()), node, host));
    }
  }
  return {};
}

Status read_drive_setting(const std::string& key, const toml::node& node, DriveConfig& drive) {
  std::string value(trimmed(node.value_or(std::string())));
  if (key == "account") {
    drive.account = lowercase(value);
    return is_one_word(value)
               ? Status{}
               : wrong(node, "account must be the name of a drive, such as \"drive\"");
  }
  if (key != "shared_drive") return unknown_key(node, key, {"account", "shared_drive"});
  // Its address from the browser will do.
  drive.shared_drive = name_of(tidy_path(value.substr(0, value.find('?'))));
  if (is_one_word(drive.shared_drive)) return {};
  return wrong(node, "shared_drive must be its id",
               "that is the end of its address in the browser");
}

Status read_store_setting(const std::string& key, const toml::node& node, s3::Reference& store) {
  const std::map<std::string, std::string*> settings{{"profile", &store.profile},
                                                     {"s3cfg", &store.s3cfg},
                                                     {"rclone", &store.rclone},
                                                     {"endpoint", &store.endpoint},
                                                     {"region", &store.region}};
  if (contains(key, "key") || contains(key, "secret"))
    return wrong(node, "a store's keys do not go in this file",
                 "name the profile, s3cfg or rclone remote that has them");
  if (!settings.contains(key))
    return unknown_key(node, key, {"profile", "s3cfg", "rclone", "endpoint", "region"});
  std::string& value = *settings.at(key) = trimmed(node.value_or(std::string()));
  if (key == "rclone" && value.ends_with(':')) value.pop_back();
  if (value.empty()) return wrong(node, key + " must be some text in quotes");
  if (key == "s3cfg" && !value.starts_with('/') && !value.starts_with("~/"))
    return wrong(node, "s3cfg must be a full path, such as \"~/.s3cfg\"");
  if (store.profile.empty() + store.s3cfg.empty() + store.rclone.empty() < 2)
    return wrong(node, "a store takes only one of profile, s3cfg and rclone");
  return {};
}

/// For the sections [`kind`s.NAME], whose names stand before a place's colon.
template <class Read>
Status read_named_places(const toml::node& all, const std::string& kind, const Read& read) {
  if (!all.is_table())
    return wrong(all, fmt::format("{0}s must be written as [{0}s.NAME] sections", kind));
  for (const auto& [typed, settings] : *all.as_table()) {
    if (!settings.is_table())
      return wrong(settings, fmt::format("a {0}'s settings go under [{0}s.NAME]", kind));
    const std::string name = lowercase(typed.str());
    if (!is_one_word(name))
      return wrong(settings, "a " + kind + "'s name may have letters, digits, - and _");
    STAGE_TRY(read(name, *settings.as_table()));
  }
  return {};
}

Status read_drives(const toml::node& drives, Config& config) {
  const auto read = [&config](const std::string& name, const toml::table& settings) -> Status {
    DriveConfig& drive = config.drives[name] = {name};
    for (const auto& [key, node] : settings)
      STAGE_TRY(read_drive_setting(lowercase(key.str()), node, drive));
    return {};
  };
  return read_named_places(drives, "drive", read);
}

Status read_stores(const toml::node& stores, Config& config) {
  const auto read = [&config](const std::string& name, const toml::table& settings) -> Status {
    s3::Reference& store = config.stores[name];
    for (const auto& [key, node] : settings)
      STAGE_TRY(read_store_setting(lowercase(key.str()), node, store));
    return {};
  };
  return read_named_places(stores, "store", read);
}

Status read_patterns(const toml::node& node, const std::string& key,
                     std::vector<std::string>& patterns) {
  const Error not_a_list = wrong(node, key + " must be a list of patterns, such as [\"*.tmp\"]");
  if (!node.is_array()) return not_a_list;
  for (const toml::node& item : *node.as_array()) {
    if (!item.is_string()) return not_a_list;
    patterns.push_back(item.value_or(std::string()));
  }
  return {};
}

Result<Config> parse_config(std::string_view text) {
  STAGE_ASSIGN(const toml::table table, parse_toml(text));
  if (const auto version = table["version"].value<int>(); version > kVersion) {
    return usage_error(
        fmt::format("it has version {}, and this stage reads up to {}", *version, kVersion),
        "upgrade stage");
  }
  Config config;
  for (const auto& [name, node] : table) {
    const std::string key = lowercase(name.str());
    if (key == "version") {
      STAGE_TRY(whole_number(node, key, kVersion));
    } else if (key == "exclude") {
      STAGE_TRY(read_patterns(node, key, config.exclude));
    } else if (key == "markers") {
      STAGE_TRY(read_patterns(node, key, config.markers));
    } else if (key == "checkpoints") {
      STAGE_TRY(read_patterns(node, key, config.checkpoints));
    } else if (key == "hosts") {
      STAGE_TRY(read_hosts(node, config));
    } else if (key == "site") {
      STAGE_TRY(read_site(node, config.site));
    } else if (key == "drives") {
      STAGE_TRY(read_drives(node, config));
    } else if (key == "stores") {
      STAGE_TRY(read_stores(node, config));
    } else {
      return unknown_key(
          node, key,
          {"version", "exclude", "markers", "checkpoints", "hosts", "drives", "stores", "site"});
    }
  }
  for (const auto& [name, store] : config.stores) {
    if (config.drives.contains(name) || config.hosts.contains(name))
      return usage_error("the store " + name + " has the name of a drive or a host", "rename it");
  }
  return config;
}

}  // namespace

Result<Config> load_config(const std::optional<std::string>& named) {
  const std::string path = named.value_or(join_path(config_folder(), "config.toml"));
  const auto text = read_file(path, kMiB);
  if (!named && text.is(ErrorKind::not_found)) return Config{};
  if (!text)
    return usage_error(fmt::format("cannot read {}: {}", printable(path), text.error().message));
  auto config = parse_config(*text);
  return config ? std::move(config) : config.error().within(printable(path));
}

HostConfig Config::settings_for(const std::string& host) const {
  const auto found = hosts.find(lowercase(ssh::without_user(host)));
  return found == hosts.end() ? HostConfig() : found->second;
}

Result<ssh::Client> parse_client(std::string_view text) {
  const std::string name = lowercase(trimmed(text));
  if (name == "auto") return ssh::Client::automatic;
  if (name == "libssh") return ssh::Client::libssh;
  if (name == "openssh") return ssh::Client::openssh;
  return usage_error("--ssh must be auto, libssh or openssh, not " + printable(text));
}

}  // namespace stage
