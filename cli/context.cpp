#include "cli/context.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include <filesystem>

#include "base/files.hpp"
#include "base/own_folders.hpp"
#include "base/paths.hpp"
#include "base/spelling.hpp"
#include "base/text.hpp"
#include "cli/drives.hpp"

namespace stage::cli {

std::string Context::own_path() const {
  std::error_code failure;
  const auto path = std::filesystem::read_symlink("/proc/self/exe", failure);
  return failure ? program : path.string();
}

std::vector<Flag> CommonFlags::flags() {
  return {{"--json", "", "print one JSON document on stdout", &output.json},
          {"-q,--quiet", "", "print only problems", &output.quiet},
          {"-v,--verbose", "", "print each file, and how each login is made", &output.verbose},
          {"--log-file", "FILE", "append all that -v would print, with times", &log_file},
          {"-F,--ssh-config", "FILE", "SSH configuration, as for ssh -F", &ssh_config},
          {"--config", "FILE", "instead of ~/.config/stage/config.toml", &config},
          {"--ssh", "CLIENT", "auto, libssh or openssh", &client, {"auto", "libssh", "openssh"}},
          {"-z,--compress", "", "compress SSH traffic, for text on a slow link", &compress},
          {"--timeout", "SECONDS", "how long a silent link is waited for (30)", &timeout},
          {"-h,--help", "", "show this help", &help}};
}

Status Context::prepare() {
  if (flags.log_file) STAGE_TRY(console.open_log(*flags.log_file));
  if (flags.client) {
    STAGE_ASSIGN(client, parse_client(*flags.client));
  }
  if (flags.timeout) {
    const auto seconds = parse_integer<int>(trimmed(*flags.timeout));
    if (!seconds || *seconds < 1 || *seconds > kLongestTimeoutSeconds) {
      return usage_error(fmt::format("--timeout takes whole seconds from 1 to {}, not {}",
                                     kLongestTimeoutSeconds, printable(*flags.timeout)));
    }
    timeout = std::chrono::seconds(*seconds);
  }
  if (flags.ssh_config && *flags.ssh_config != "none") {
    if (const Status readable = checked(::access(flags.ssh_config->c_str(), R_OK)); !readable) {
      return usage_error(fmt::format("cannot read {}: {}", printable(*flags.ssh_config),
                                     readable.error().message));
    }
  }
  return {};
}

Status Context::read_settings(const std::optional<std::string>& file) {
  STAGE_ASSIGN(config, load_config(file));
  STAGE_ASSIGN(sites, cluster::load_sites(join_path(config_folder(), "sites")));
  std::vector<std::string> known;
  for (const auto& [name, site] : sites) known.push_back(name);
  std::vector<std::string> named{config.site};
  for (const auto& [alias, host] : config.hosts) named.push_back(host.site);
  for (const std::string& name : named) {
    if (!name.empty() && !sites.contains(name))
      return usage_error(
          "the configuration names the site " + printable(name) + ", which has no profile",
          fmt::format("there are {}", fmt::join(known, ", ")));
  }
  return {};
}

State Context::state() { return {local, join_path(state_folder(), "ledgers")}; }

Result<Transport*> Context::open(const Place& place) {
  if (place.host.empty()) return &local;
  if (const auto known = by_alias.find(place.host); known != by_alias.end()) return known->second;

  if (const DriveConfig* drive = find_drive(config, place.host)) {
    std::unique_ptr<Transport>& transport =
        by_account["drive " + drive->account + ' ' + drive->shared_drive];
    if (!transport) {
      STAGE_ASSIGN(transport, open_drive(*drive, *this));
    }
    return transport.get();
  }

  STAGE_ASSIGN(auto transport, transport_to(place.host));
  const std::string account = transport->identity();
  if (!by_account.contains(account)) {
    STAGE_TRY(connect(*transport, place.host));
    by_account[account] = std::move(transport);
  }
  return by_alias[place.host] = by_account[account].get();
}

Result<std::unique_ptr<sftp::SftpTransport>> Context::transport_to(const std::string& host) const {
  const HostConfig settings = config.settings_for(host);
  const auto log = [this](const std::string& line) { console.detail(line); };
  const ssh::HostOptions options{host,
                                 flags.ssh_config.value_or(""),
                                 client.value_or(settings.client),
                                 timeout.value_or(settings.timeout),
                                 own_path(),
                                 log,
                                 flags.compress};
  STAGE_ASSIGN(auto opened, ssh::open_host(options));
  return std::make_unique<sftp::SftpTransport>(std::move(opened), settings.tuning);
}

Status Context::connect(sftp::SftpTransport& transport, const std::string& host) const {
  Status connected = transport.connect(interrupted);
  if (!connected.is(Reason::unknown_host)) return connected;
  std::vector<std::string> known = host_names(config, flags.ssh_config.value_or(""));
  const std::string typed = ssh::without_user(host);
  if (std::find(known.begin(), known.end(), typed) != known.end()) return connected;
  for (const auto& [name, drive] : config.drives) known.push_back(name);
  return connected.error().with_hint(suggestion(typed, known, connected.error().hint));
}

}  // namespace stage::cli
