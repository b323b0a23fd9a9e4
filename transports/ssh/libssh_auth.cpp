#include "transports/ssh/libssh_auth.hpp"

#include <fmt/format.h>

#include <set>

#include "base/machine.hpp"
#include "base/text.hpp"
#include "transports/ssh/prompts.hpp"

namespace stage::ssh {
namespace {

constexpr int kPassphraseTries = 3;

using Key = std::unique_ptr<ssh_key_struct, decltype(&ssh_key_free)>;

// A passphrase is always given, or OpenSSL would ask for one on the terminal by itself.
Key private_key(const std::string& file, const std::string& passphrase) {
  ssh_key key = nullptr;
  ssh_pki_import_privkey_file(file.c_str(), passphrase.c_str(), nullptr, nullptr, &key);
  return {key, ssh_key_free};
}

Key public_key(const std::string& file) {
  ssh_key key = nullptr;
  if (ssh_pki_import_pubkey_file((file + ".pub").c_str(), &key) != SSH_OK) {
    ssh_pki_import_pubkey_file(file.c_str(), &key);
  }
  return {key, ssh_key_free};
}

std::string text_of(const char* text) { return text == nullptr ? "" : text; }

/// Each method gives libssh's SSH_AUTH_* code, or an error that ends the login.
class Authenticator {
public:
  Authenticator(LibsshSession& session, const Login& login)
      : owner_(session), session_(session.get()), login_(login) {}

  Status run() {
    int state = ssh_userauth_none(session_, nullptr);
    while (state == SSH_AUTH_DENIED || state == SSH_AUTH_PARTIAL) {
      if (state == SSH_AUTH_DENIED && login_.dialog.answers_pending()) return answer_refused();
      login_.dialog.answers_accepted();
      STAGE_ASSIGN(state, try_next_method());
    }
    login_.dialog.answers_accepted();
    if (state == SSH_AUTH_SUCCESS) return {};
    // A server that hangs up on a login has usually refused it, so this is not tried again.
    return Error{ErrorKind::login, "the login was cut off: " + owner_.last_error()};
  }

private:
  struct Method {
    std::string_view name;
    int bit;
    const char* setting;
    Result<int> (Authenticator::*attempt)();
  };

  Result<int> try_next_method() {
    static constexpr std::array<Method, 4> kMethods{{
        {"gssapi-with-mic", SSH_AUTH_METHOD_GSSAPI_MIC, "gssapiauthentication",
         &Authenticator::kerberos},
        {"publickey", SSH_AUTH_METHOD_PUBLICKEY, "pubkeyauthentication", &Authenticator::keys},
        {"keyboard-interactive", SSH_AUTH_METHOD_INTERACTIVE, "kbdinteractiveauthentication",
         &Authenticator::questions},
        {"password", SSH_AUTH_METHOD_PASSWORD, "passwordauthentication", &Authenticator::password},
    }};
    std::string order = login_.settings.get("preferredauthentications");
    if (order.empty()) order = "gssapi-with-mic,publickey,keyboard-interactive,password";
    if (const int offered = ssh_userauth_list(session_, nullptr); offered != 0) offered_ = offered;
    for (const std::string_view name : split(order, ',')) {
      for (const Method& method : kMethods) {
        if (method.name != name || (offered_ & ~spent_ & method.bit) == 0 ||
            !login_.settings.enabled(method.setting)) {
          continue;
        }
        auto state = (this->*method.attempt)();
        // A server may want a second key after the first.
        const bool more_keys = name == "publickey" && state && *state == SSH_AUTH_PARTIAL;
        if (!more_keys) spent_ |= method.bit;
        return state;
      }
    }
    if (locked_key_) return *locked_key_;
    return Error{
        ErrorKind::login,
        fmt::format("permission denied for user {}", printable(login_.settings.get("user"))),
        "check the user name and key"};
  }

  // libssh cannot go on to the next method when no ticket for the host can be had. As `failed`,
  // that leaves the login to the system's ssh, which can.
  Result<int> kerberos() {
    const int state = ssh_userauth_gssapi(session_);
    if (state != SSH_AUTH_ERROR) return state;
    return Error{ErrorKind::failed, "Kerberos did not work: " + owner_.last_error(),
                 "use --ssh openssh, or set GSSAPIAuthentication no for this host"};
  }

  // Keys that need no passphrase come first, so that nothing is asked in vain.
  Result<int> keys() {
    std::vector<std::string> locked;
    for (const std::string& file : login_.settings.identity_files()) {
      if (!file_exists(file) || offered_keys_.contains(file)) continue;
      const Key key = private_key(file, "");
      if (!key) {
        locked.push_back(file);
        continue;
      }
      offered_keys_.insert(file);
      const int state = ssh_userauth_publickey(session_, nullptr, key.get());
      if (state != SSH_AUTH_DENIED) return state;
    }
    const bool agent_wanted = !login_.settings.enabled("identitiesonly") || !locked.empty();
    if (agent_wanted && !environment("SSH_AUTH_SOCK").empty() &&
        !std::exchange(agent_tried_, true)) {
      const int state = ssh_userauth_agent(session_, nullptr);
      if (state != SSH_AUTH_DENIED) return state;
    }
    for (const std::string& file : locked) {
      offered_keys_.insert(file);
      STAGE_ASSIGN(const int state, key_with_passphrase(file));
      if (state != SSH_AUTH_DENIED) return state;
    }
    // That release does not say that it takes RSA with SHA-2, and only the system's ssh knows so.
    if (ssh_get_openssh_version(session_) == SSH_VERSION_INT(7, 4, 0) &&
        login_.options.client == Client::automatic && login_.settings.ssh_installed() &&
        !login_.dialog.took_help())
      return Error{ErrorKind::failed, "a key that OpenSSH 7.4 did not take from libssh"};
    return SSH_AUTH_DENIED;
  }

  Result<int> key_with_passphrase(const std::string& file) {
    if (const Key half = public_key(file)) {
      const int state = ssh_userauth_try_publickey(session_, nullptr, half.get());
      if (state != SSH_AUTH_SUCCESS) return state;
    }
    for (int tries = 0; tries < kPassphraseTries; ++tries) {
      const auto passphrase = login_.dialog.passphrase(
          fmt::format("Enter passphrase for key '{}': ", file), login_.cancel);
      if (passphrase.is(ErrorKind::cancelled)) return passphrase.error();
      if (!passphrase || passphrase->empty()) break;
      if (const Key key = private_key(file, *passphrase)) {
        return ssh_userauth_publickey(session_, nullptr, key.get());
      }
    }
    locked_key_ =
        Error{ErrorKind::login, fmt::format("the key {} needs its passphrase", printable(file)),
              "type it on a terminal, or add the key to an agent"};
    return SSH_AUTH_DENIED;
  }

  void wait_for_a_person() {
    const long seconds = kPatienceWithPeople.count() / 1000;
    ssh_options_set(session_, SSH_OPTIONS_TIMEOUT, &seconds);
  }

  Result<int> questions() {
    if (login_.settings.enabled("batchmode")) return SSH_AUTH_DENIED;
    wait_for_a_person();
    int state = ssh_userauth_kbdint(session_, nullptr, nullptr);
    if (state != SSH_AUTH_DENIED) login_.dialog.note_help();
    for (; state == SSH_AUTH_INFO; state = ssh_userauth_kbdint(session_, nullptr, nullptr)) {
      for (const std::string& heading : {text_of(ssh_userauth_kbdint_getname(session_)),
                                         text_of(ssh_userauth_kbdint_getinstruction(session_))}) {
        if (!heading.empty()) tell_terminal(heading);
      }
      for (int i = 0; i < ssh_userauth_kbdint_getnprompts(session_); ++i) {
        char echo = 0;
        const std::string prompt = fmt::format(
            "({}) {}", account(), text_of(ssh_userauth_kbdint_getprompt(session_, i, &echo)));
        STAGE_ASSIGN(const std::string answer,
                     login_.dialog.secret(prompt, echo != 0 ? Echo::on : Echo::off, login_.cancel));
        ssh_userauth_kbdint_setanswer(session_, i, answer.c_str());
      }
    }
    return state;
  }

  Result<int> password() {
    STAGE_ASSIGN(const std::string answer,
                 login_.dialog.secret(account() + "'s password: ", Echo::off, login_.cancel));
    wait_for_a_person();
    return ssh_userauth_password(session_, nullptr, answer.c_str());
  }

  [[nodiscard]] std::string account() const {
    return login_.settings.get("user") + "@" + login_.settings.get("hostname");
  }

  LibsshSession& owner_;
  ssh_session session_;
  const Login& login_;
  int offered_ = 0;
  int spent_ = 0;
  bool agent_tried_ = false;
  std::set<std::string> offered_keys_;
  std::optional<Error> locked_key_;
};

}  // namespace

Status authenticate(LibsshSession& session, const Login& login) {
  return Authenticator(session, login).run();
}

bool key_opens_unaided(const std::string& file) { return private_key(file, "") != nullptr; }

}  // namespace stage::ssh
