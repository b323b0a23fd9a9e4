#include "cli/context.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <filesystem>

#include "base/files.hpp"
#include "base/own_folders.hpp"
#include "base/paths.hpp"
#include "base/text.hpp"

namespace stage::cli {

std::string Context::own_path() const {
  std::error_code failure;
  const auto path = std::filesystem::read_symlink("/proc/self/exe", failure);
  return failure ? program : path.string();
}

std::vector<Flag> CommonFlags::flags() {
  return {
      {"--json", "", "print one JSON document on stdout", &output.json},
      {"-q,--quiet", "", "print only problems", &output.quiet},
      {"-v,--verbose", "", "print each file, and how each login is made", &output.verbose},
      {"--log-file", "FILE", "append all that -v would print, with times", &log_file},
      {"-F,--ssh-config", "FILE", "SSH configuration, as for ssh -F", &ssh_config},
      {"--config", "FILE", "instead of ~/.config/stage/config.toml", &config},
      {"--ssh", "CLIENT", "auto, libssh or openssh", &client, {"auto", "libssh", "openssh"}},
      {"-z,--compress", "", "compress SSH traffic, for text on a slow link", &compress},
      {"--timeout", "SECONDS",
       fmt::format("how long a silent link is waited for ({})", ssh::kUsualTimeout / 1s), &timeout},
      {"-h,--help", "", "show this help", &help}};
}

Status Context::prepare() {
  if (flags.log_file) STAGE_TRY(console.open_log(*flags.log_file));
  Access& access = places.access;
  access.ssh_config = flags.ssh_config.value_or("");
  access.compress = flags.compress;
  access.askpass_helper = own_path();
  access.on_detail = [this](const std::string& text) { console.detail(text); };
  access.on_note = [this](const std::string& text) { console.note(text); };
  if (flags.client) {
    STAGE_ASSIGN(access.client, parse_client(*flags.client));
  }
  if (flags.timeout) {
    const auto seconds = parse_integer<int>(trimmed(*flags.timeout));
    if (!seconds || *seconds < 1 || *seconds > kLongestTimeoutSeconds) {
      return usage_error(fmt::format("--timeout takes whole seconds from 1 to {}, not {}",
                                     kLongestTimeoutSeconds, printable(*flags.timeout)));
    }
    access.timeout = std::chrono::seconds(*seconds);
  }
  if (flags.ssh_config && *flags.ssh_config != "none") {
    if (const Status readable = checked(::access(flags.ssh_config->c_str(), R_OK)); !readable) {
      return usage_error(fmt::format("cannot read {}: {}", printable(*flags.ssh_config),
                                     readable.error().message));
    }
  }
  return {};
}

State Context::state() { return {local, join_path(state_folder(), "ledgers")}; }

}  // namespace stage::cli
