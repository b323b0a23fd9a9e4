#include "transports/ssh/client_choice.hpp"

#include <algorithm>

#include "base/machine.hpp"
#include "base/text.hpp"
#include "base/units.hpp"
#include "transports/ssh/libssh_auth.hpp"
#include "transports/ssh/libssh_session.hpp"

namespace stage::ssh {
namespace {

std::string reason_in_keys(const Settings& settings) {
  const bool has_agent = !environment("SSH_AUTH_SOCK").empty();
  const bool named = settings.customised("identityfile") || settings.enabled("identitiesonly");
  for (const std::string& file : settings.identity_files()) {
    if (contains(file, "%") || contains(file, "${")) return "tokens in IdentityFile";
    if (file_exists(file + "-cert.pub")) return "a certificate";
    const auto public_half = read_file(file + ".pub", kMiB);
    if (public_half && public_half->starts_with("sk-")) return "a security key";
    // libssh cannot pick one of the agent's keys, and servers hang up after a few wrong ones.
    if (has_agent && named && (public_half || file_exists(file)) && !key_opens_unaided(file)) {
      return "a named key in the agent";
    }
  }
  return "";
}

std::string reason_in_known_hosts(const Settings& settings) {
  for (const char* key : {"userknownhostsfile", "globalknownhostsfile"}) {
    const std::vector<std::string> files = settings.known_hosts_files(key);
    if (std::count_if(files.begin(), files.end(), file_exists) > 1) return "several known_hosts";
    for (const std::string& file : files) {
      const auto text = read_file(file, 256 * kMiB);
      if (text && (contains(*text, "@cert-authority") || contains(*text, "@revoked"))) {
        return "markers in known_hosts";
      }
    }
  }
  // `ssh` records a new key the way the configuration asks, hashed or not.
  return LibsshSession(settings).host_is_known() ? "" : "a host key not yet known";
}

}  // namespace

std::string reason_for_openssh(const Settings& settings) {
  if (settings.enabled("controlmaster") && settings.enabled("controlpath")) return "ControlMaster";
  for (const char* keyword :
       {"CertificateFile", "PKCS11Provider", "IdentityAgent", "HostKeyAlias", "KnownHostsCommand",
        "RevokedHostKeys", "VerifyHostKeyDNS", "HostbasedAuthentication", "GSSAPIKeyExchange",
        "GSSAPIDelegateCredentials", "ProxyUseFdpass", "BindAddress", "BindInterface", "SetEnv",
        "AddKeysToAgent"}) {
    if (settings.enabled(lowercase(keyword))) return keyword;
  }
  const std::string reason = reason_in_keys(settings);
  return reason.empty() ? reason_in_known_hosts(settings) : reason;
}

}  // namespace stage::ssh
