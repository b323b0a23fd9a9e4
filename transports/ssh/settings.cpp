#include "transports/ssh/settings.hpp"

#include <fmt/format.h>
#include <libssh/libssh.h>
#include <unistd.h>

#include <algorithm>
#include <future>

#include "base/machine.hpp"
#include "base/process.hpp"
#include "base/text.hpp"

namespace stage::ssh {
// `ssh` takes the home folder from the user database, not from $HOME.
std::string expand_home(std::string_view path) {
  static const std::string home = account_home();
  return path.starts_with("~/") ? home + std::string(path.substr(1)) : std::string(path);
}

bool is_safe_destination(std::string_view destination) {
  const auto unsafe = [](unsigned char c) {
    return c <= ' ' || c == 127 ||
           contains("'\"`$;&<>|(){}*?!", std::string(1, static_cast<char>(c)));
  };
  const std::string host = without_user(destination);
  return !host.empty() && !destination.starts_with('-') && !host.starts_with('-') &&
         std::none_of(destination.begin(), destination.end(), unsafe);
}

bool file_exists(const std::string& path) { return ::access(path.c_str(), F_OK) == 0; }

Result<Settings> Settings::resolve(const std::string& destination, const std::string& config_file,
                                   const Overrides& overrides) {
  if (!is_safe_destination(destination)) {
    return Error{ErrorKind::usage, printable(destination) + " is not a host name",
                 "write a local name that has a colon as ./NAME"};
  }
  Settings settings;
  settings.destination_ = destination;
  settings.config_file_ = config_file;
  settings.overrides_ = overrides;

  auto plain = std::async(std::launch::async, [] {
    return run_program({{"ssh", "-G", "-F", "/dev/null", "x"}});
  });
  Program query{settings.ssh_words()};
  settings.add_overrides(query.words);
  query.words.insert(query.words.end(), {"-G", "-T", "--", destination});
  const auto answer = run_program(query);
  if (answer.is(ErrorKind::not_found)) {
    STAGE_TRY(settings.resolve_with_libssh());
    return settings;
  }
  STAGE_TRY(answer);
  if (answer->exit_code != 0) {
    return Error{ErrorKind::usage, "ssh cannot read its configuration: " +
                                       printable(saved_lines(trimmed(answer->errors)).front())};
  }
  settings.values_ = parse(answer->output);
  STAGE_ASSIGN(const Finished defaults, plain.get());
  settings.defaults_ = parse(defaults.output);
  return settings;
}

Settings::Values Settings::parse(std::string_view dump) {
  Values values;
  for (const std::string_view line : split(dump, '\n')) {
    const std::size_t space = line.find(' ');
    if (space == std::string_view::npos) continue;
    values[lowercase(line.substr(0, space))].emplace_back(line.substr(space + 1));
  }
  return values;
}

Status Settings::resolve_with_libssh() {
  ssh_installed_ = false;
  const std::unique_ptr<ssh_session_struct, decltype(&ssh_free)> session(ssh_new(), ssh_free);
  if (ssh_options_set(session.get(), SSH_OPTIONS_HOST, destination_.c_str()) != 0 ||
      ssh_options_parse_config(session.get(),
                               config_file_.empty() ? nullptr : config_file_.c_str()) != 0) {
    return Error{ErrorKind::usage,
                 "cannot read the SSH configuration: " + printable(ssh_get_error(session.get()))};
  }
  unsigned port = 22;
  ssh_options_get_port(session.get(), &port);
  defaults_ = {{"user", {user_name()}},
               {"port", {std::to_string(port)}},
               {"identityfile", {"~/.ssh/id_ed25519", "~/.ssh/id_ecdsa", "~/.ssh/id_rsa"}},
               {"userknownhostsfile", {"~/.ssh/known_hosts"}},
               {"globalknownhostsfile", {"/etc/ssh/ssh_known_hosts"}},
               {"stricthostkeychecking", {"ask"}},
               {"pubkeyauthentication", {"yes"}},
               {"kbdinteractiveauthentication", {"yes"}},
               {"passwordauthentication", {"yes"}},
               {"ciphers", {"chacha20-poly1305@openssh.com,aes128-ctr,aes256-ctr"}}};
  values_ = defaults_;
  for (const auto& [key, option] : {std::pair{"hostname", SSH_OPTIONS_HOST},
                                    {"user", SSH_OPTIONS_USER},
                                    {"identityfile", SSH_OPTIONS_IDENTITY},
                                    {"proxycommand", SSH_OPTIONS_PROXYCOMMAND},
                                    {"userknownhostsfile", SSH_OPTIONS_KNOWNHOSTS},
                                    {"globalknownhostsfile", SSH_OPTIONS_GLOBAL_KNOWNHOSTS}}) {
    char* value = nullptr;
    if (ssh_options_get(session.get(), option, &value) != SSH_OK) continue;
    // libssh's own default keys start with "%d", and ours above stand for them.
    if (value[0] != '%') values_[key] = {value};
    ssh_string_free_char(value);
  }
  if (overrides_.jump || !overrides_.options.empty())
    return usage_error("-J and -o need ssh, which is not on the PATH", "install OpenSSH's client");
  if (overrides_.port) values_["port"] = {*overrides_.port};
  std::vector<std::string>& keys = values_["identityfile"];
  keys.insert(keys.begin(), overrides_.identities.begin(), overrides_.identities.end());
  return {};
}

std::string Settings::get(const std::string& key) const {
  const auto found = values_.find(key);
  return found == values_.end() || found->second[0] == "none" ? "" : found->second[0];
}

bool Settings::enabled(const std::string& key) const {
  const std::string value = get(key);
  return !value.empty() && value != "no" && value != "false";
}

bool Settings::customised(const std::string& key) const {
  return knows(key) && (!defaults_.contains(key) || defaults_.at(key) != values_.at(key));
}

std::vector<std::string> Settings::identity_files() const {
  std::vector<std::string> files;
  if (get("identityfile").empty()) return files;
  for (const std::string& file : values_.at("identityfile")) files.push_back(expand_home(file));
  return files;
}

std::vector<std::string> Settings::known_hosts_files(const std::string& key) const {
  std::vector<std::string> files;
  const std::string names = get(key);
  for (const std::string_view file : split(names, ' ')) {
    if (!file.empty()) files.push_back(expand_home(file));
  }
  return files;
}

std::string Settings::ciphers() const {
  if (customised("ciphers")) return get("ciphers");
  return "aes128-gcm@openssh.com,aes256-gcm@openssh.com," + get("ciphers");
}

std::string Settings::proxy_command() const {
  const std::map<char, std::string> tokens{{'%', "%"},
                                           {'h', get("hostname")},
                                           {'p', get("port")},
                                           {'r', get("user")},
                                           {'n', without_user(destination_)}};
  const std::string pattern = get("proxycommand");
  std::string command;
  for (std::size_t i = 0; i < pattern.size(); ++i) {
    if (pattern[i] == '%' && tokens.contains(pattern[i + 1])) {
      command += tokens.at(pattern[++i]);
    } else {
      command += pattern[i];
    }
  }
  return command;
}

void Settings::add_overrides(std::vector<std::string>& words) const {
  for (std::string& word : overrides_.words()) words.push_back(std::move(word));
}

std::vector<std::string> Settings::ssh_words() const {
  std::vector<std::string> words{"ssh"};
  if (!config_file_.empty()) words.insert(words.end(), {"-F", config_file_});
  if (enabled("compression")) words.emplace_back("-C");
  return words;
}

}  // namespace stage::ssh
