#include "transports/ssh/libssh_session.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>

#include "base/text.hpp"
#include "base/ticker.hpp"
#include "transports/ssh/libssh_auth.hpp"

namespace stage::ssh {
namespace {

std::string first_existing(const std::vector<std::string>& files) {
  const auto found = std::find_if(files.begin(), files.end(), file_exists);
  if (found != files.end()) return *found;
  return files.empty() ? "/dev/null" : files.front();
}

std::string fingerprint(ssh_session session) {
  ssh_key key = nullptr;
  unsigned char* hash = nullptr;
  std::size_t size = 0;
  std::string text = "unreadable";
  if (ssh_get_server_publickey(session, &key) == SSH_OK &&
      ssh_get_publickey_hash(key, SSH_PUBLICKEY_HASH_SHA256, &hash, &size) == 0) {
    char* printed = ssh_get_fingerprint_hash(SSH_PUBLICKEY_HASH_SHA256, hash, size);
    text = fmt::format("{} {}", ssh_key_type_to_char(ssh_key_type(key)), printed);
    ssh_string_free_char(printed);
  }
  ssh_clean_pubkey_hash(&hash);
  ssh_key_free(key);
  return text;
}

bool same_socket(int a, int b) {
  struct stat first {};
  struct stat second {};
  return ::fstat(a, &first) == 0 && ::fstat(b, &second) == 0 && first.st_dev == second.st_dev &&
         first.st_ino == second.st_ino;
}

}  // namespace

LibsshSession::LibsshSession(const Settings& settings) : session_(ssh_new()) {
  const auto set = [&](ssh_options_e option, const std::string& value) {
    ssh_options_set(session_, option, value.c_str());
  };
  const bool read_config = false;
  ssh_options_set(session_, SSH_OPTIONS_PROCESS_CONFIG, &read_config);
  set(SSH_OPTIONS_HOST, settings.get("hostname"));
  set(SSH_OPTIONS_PORT_STR, settings.get("port"));
  set(SSH_OPTIONS_USER, settings.get("user"));
  set(SSH_OPTIONS_KNOWNHOSTS, first_existing(settings.known_hosts_files("userknownhostsfile")));
  set(SSH_OPTIONS_GLOBAL_KNOWNHOSTS,
      first_existing(settings.known_hosts_files("globalknownhostsfile")));
  set(SSH_OPTIONS_CIPHERS_C_S, settings.ciphers());
  set(SSH_OPTIONS_CIPHERS_S_C, settings.ciphers());
  if (settings.enabled("compression")) set(SSH_OPTIONS_COMPRESSION, "yes");
  for (const auto& [key, option] :
       {std::pair{"kexalgorithms", SSH_OPTIONS_KEY_EXCHANGE},
        {"macs", SSH_OPTIONS_HMAC_C_S},
        {"macs", SSH_OPTIONS_HMAC_S_C},
        {"hostkeyalgorithms", SSH_OPTIONS_HOSTKEYS},
        {"pubkeyacceptedalgorithms", SSH_OPTIONS_PUBLICKEY_ACCEPTED_TYPES}}) {
    if (settings.customised(key)) set(option, settings.get(key));
  }
}

LibsshSession::~LibsshSession() {
  ssh_set_blocking(session_, 0);
  if (ssh_is_connected(session_) != 0) ssh_disconnect(session_);
  ssh_free(session_);
  // Whether libssh closes a descriptor that it was given depends on its version and on how the
  // session ended.
  if (lent_fd_ >= 0 && same_socket(lent_fd_, route_.fd())) ::close(lent_fd_);
}

bool LibsshSession::host_is_known() const {
  return ssh_session_has_known_hosts_entry(session_) == SSH_KNOWN_HOSTS_OK;
}

std::string LibsshSession::last_error() const {
  return printable(trimmed(ssh_get_error(session_)));
}

Status LibsshSession::log_in(const Login& login, Route route) {
  route_ = std::move(route);
  // libssh's login calls block, and only shutting the socket down interrupts them.
  const Ticker canceller(kCancelPoll, [&] {
    if (login.cancel.requested()) ::shutdown(route_.fd(), SHUT_RDWR);
  });
  Status status = exchange_keys(login);
  if (status) status = check_host_key(login);
  if (status) status = authenticate(*this, login);
  return login.cancel.requested() ? cancelled_error() : status;
}

Status LibsshSession::exchange_keys(const Login& login) {
  lent_fd_ = ::fcntl(route_.fd(), F_DUPFD_CLOEXEC, 0);
  STAGE_TRY(checked(lent_fd_));
  const long seconds = std::max<long>(1, static_cast<long>(login.options.timeout.count() / 1000));
  ssh_options_set(session_, SSH_OPTIONS_FD, &lent_fd_);
  ssh_options_set(session_, SSH_OPTIONS_TIMEOUT, &seconds);
  if (ssh_connect(session_) == SSH_OK) return {};
  if (contains(last_error(), "no match for method")) {
    return Error{ErrorKind::failed, last_error(), "try --ssh openssh"};
  }
  return Error{ErrorKind::unreachable, last_error(), "check the network or VPN"};
}

Status LibsshSession::check_host_key(const Login& login) {
  switch (ssh_session_is_known_server(session_)) {
    case SSH_KNOWN_HOSTS_OK: return {};
    case SSH_KNOWN_HOSTS_CHANGED:
    case SSH_KNOWN_HOSTS_OTHER: return host_key_changed();
    case SSH_KNOWN_HOSTS_ERROR: return Error{ErrorKind::login, last_error()};
    case SSH_KNOWN_HOSTS_UNKNOWN:
    case SSH_KNOWN_HOSTS_NOT_FOUND: break;
  }
  const std::string rule = login.settings.get("stricthostkeychecking");
  if (rule == "true" || rule == "yes") return host_key_unknown();
  if (rule == "ask") {
    const std::string prompt =
        fmt::format("{} is not in known_hosts. Its key's fingerprint is\n  {}\nTrust it (yes/no)? ",
                    login.settings.get("hostname"), fingerprint(session_));
    STAGE_ASSIGN(const std::string reply, login.dialog.confirm_host_key(prompt, login.cancel));
    if (lowercase(trimmed(reply)) != "yes") return host_key_unknown();
  }
  if (ssh_session_update_known_hosts(session_) != SSH_OK) {
    login.options.log("cannot add the key to known_hosts: " + last_error());
  }
  return {};
}

}  // namespace stage::ssh
