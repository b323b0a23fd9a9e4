#include "cli/context.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <fcntl.h>
#include <filesystem>

#include "base/files.hpp"
#include "base/own_folders.hpp"
#include "base/paths.hpp"
#include "base/platform/own_program.hpp"
#include "base/text.hpp"
#include "places/shell_syntax.hpp"
#include "transports/ssh/prompts.hpp"
#include "transports/ssh/settings.hpp"

namespace stage::cli {
namespace {

Status check_overrides(const ssh::Overrides& ssh) {
  if (ssh.port && parse_integer<std::uint16_t>(*ssh.port).value_or(0) == 0)
    return usage_error("-p takes a port from 1 to 65535, not " + printable(*ssh.port));
  // ssh would only warn, and then spend a login on other keys.
  for (const std::string& file : ssh.identities) {
    if (const Status readable = checked(::access(ssh::expand_home(file).c_str(), R_OK)); !readable)
      return usage_error(
          fmt::format("cannot read {}: {}", printable(file), readable.error().message));
  }
  // ssh hands these names to a shell.
  if (ssh.jump && !std::ranges::all_of(split(*ssh.jump, ','), ssh::is_safe_destination))
    return usage_error("-J takes [user@]host[:port], not " + printable(*ssh.jump));
  return {};
}

/// Empty without a terminal.
backup::Keyring::Ask passphrase_prompt(Context& context) {
  if (!open_file("/dev/tty", O_RDWR)) return {};
  return [&context](const std::string& prompt) {
    context.console.hold_status(true);
    auto typed = ssh::ask_terminal(prompt, ssh::Echo::off, context.interrupted);
    context.console.hold_status(false);
    return typed.is(ErrorKind::login) ? usage_error("no passphrase was typed") : std::move(typed);
  };
}

}  // namespace

std::string Context::own_path() const {
  const std::string path = own_program();
  return path.empty() ? program : path;
}

std::vector<Flag> CommonFlags::flags() {
  return {
      {"--json", "", "print one JSON document on stdout", &output.json},
      {"-q,--quiet", "", "print only problems", &output.quiet},
      {"-v,--verbose", "", "print each file, and how each login is made", &output.verbose},
      {"--log-file", "FILE", "append all that -v would print, with times", &log_file},
      {"-F,--ssh-config", "FILE", "SSH configuration, as for ssh -F", &ssh_config},
      {"-p,--port", "PORT", "as for ssh", &ssh.port},
      {"-i,--identity", "FILE", "the key to log in with, as for ssh", &ssh.identities},
      {"-J,--jump", "HOST", "a jump host, as for ssh", &ssh.jump},
      {"-o,--ssh-option", "OPTION", "a line of SSH configuration, as for ssh", &ssh.options},
      {"--key", "FILE", "the key of an encrypted backup", &key},
      {"--config", "FILE", "instead of ~/.config/stage/config.toml", &config},
      {"--ssh", "CLIENT", "auto, libssh or openssh", &client, {"auto", "libssh", "openssh"}},
      {"-z,--compress", "", "compress SSH traffic, for text on a slow link", &compress},
      {"--own-files-only", "",
       "read a Drive folder though files that stage did not make are hidden",
       &drive.own_files_only},
      {"--acknowledge-abuse", "", "download your files even if Drive has flagged them",
       &drive.flagged_files},
      {"--timeout", "SECONDS",
       fmt::format("how long a silent link is waited for ({})", ssh::kUsualTimeout / 1s), &timeout},
      {"-h,--help", "", "show this help", &help}};
}

Status Context::prepare() {
  if (flags.log_file) {
    // A shell leaves the ~ in --log-file=~/log alone.
    STAGE_ASSIGN(const auto found, local.resolve({*flags.log_file}, interrupted));
    if (found[0]) STAGE_TRY(refuse_shell_syntax({"", "", *flags.log_file}, *found[0]));
    STAGE_TRY(console.open_log(*flags.log_file));
  }
  Access& access = places.access;
  access.ssh_config = flags.ssh_config.value_or("");
  STAGE_TRY(check_overrides(flags.ssh));
  access.ssh_overrides = flags.ssh;
  access.compress = flags.compress;
  access.drive = flags.drive;
  access.askpass_helper = own_path();
  access.on_detail = [this](const std::string& text) { console.detail(text); };
  access.on_note = [this](const std::string& text) { console.note(text); };
  access.keyring = std::make_shared<backup::Keyring>(join_path(credentials_folder(), "backups"),
                                                     passphrase_prompt(*this));
  if (flags.key) STAGE_TRY(access.keyring->read_given(ssh::expand_home(*flags.key)));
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

State Context::state() {
  return {local, join_path(state_folder(), "ledgers"), places.access.keyring};
}

}  // namespace stage::cli
