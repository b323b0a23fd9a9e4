#include "tests/support/sshd.hpp"

#include <unistd.h>

#include <cstring>
#include <sstream>

#include "tests/support/files.hpp"
#include "tests/support/sandbox.hpp"
#include "tests/support/text.hpp"

namespace stage::test {
namespace {

const char* authentication_for(Login login) {
  switch (login) {
    case Login::key_then_code:
      return "UsePAM yes\nPasswordAuthentication no\nKbdInteractiveAuthentication yes\n"
             "AuthenticationMethods publickey,keyboard-interactive\n";
    case Login::password:
      return "UsePAM yes\nPasswordAuthentication yes\nKbdInteractiveAuthentication no\n"
             "PubkeyAuthentication no\n";
    default: return "PasswordAuthentication no\nKbdInteractiveAuthentication no\n";
  }
}

}  // namespace

void generate_key(const fs::path& path) {
  fs::remove(path);
  run_or_throw({.arguments = {"ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-C", "", "-f", path},
                .environment = account_environment(path.parent_path())});
}

Sshd::Sshd(SshdOptions options) : options_{std::move(options)} {
  fs::create_directory(home());
  if (!options_.startup.empty()) write_file(home() / ".bashrc", options_.startup + "\n");
  if (options_.faults) set_faults(*options_.faults);
  generate_key(folder_ / "host_key");
  generate_key(client_key());
  fs::copy_file(folder_ / "client_key.pub", folder_ / "authorized_keys");
  write_server_config();
  write_pam_config();
  listener_ = std::make_unique<Listener>([this](int socket) { serve(socket); });
  if (options_.relayed) relay_ = std::make_unique<Relay>(listener_->port());
  write_client_config();
}

void Sshd::set_faults(const SftpFaults& faults) {
  std::ostringstream text;
  text << faults;
  write_file(folder_ / "faults", text.str());
  fs::remove(folder_ / "faults.counters");
  options_.faults = faults;
}

bool Sshd::stalled() const {
  const std::uint64_t limit = options_.faults.value().stall_after;
  const std::string bytes = read_file(folder_ / "faults.counters");
  SftpCounters counters;
  if (limit == 0 || bytes.size() != sizeof counters) return false;
  std::memcpy(&counters, bytes.data(), sizeof counters);
  return counters.changes_asked > limit && counters.changes_answered == limit;
}

void Sshd::change_host_key() { generate_key(folder_ / "host_key"); }

int Sshd::logins() const {
  const std::string text = log();
  return occurrences(text, "Accepted ") - occurrences(text, "Accepted key ");
}

int Sshd::answers() const { return occurrences(read_file(folder_ / "answers"), "\n"); }

int Sshd::commands() const {
  const std::string text = log();
  return occurrences(text, "Starting session: ") - occurrences(text, "Starting session: subsystem");
}

std::string Sshd::log() const { return read_file(folder_ / "log"); }

void Sshd::write_server_config() const {
  std::string sftp = SFTP_SERVER_PROGRAM;
  if (options_.faults) {
    sftp = Sandbox::sftp_filter().string() + " " + sftp + " " + (folder_ / "faults").string();
  } else if (options_.sftp_only || options_.internal_sftp) {
    sftp = "internal-sftp";
  }
  std::ostringstream text;
  text << "HostKey " << folder_ / "host_key"
       << "\nAuthorizedKeysFile " << folder_ / "authorized_keys"
       << "\nStrictModes no\nPermitUserRC no\nLogLevel VERBOSE\n"
       << "PermitOpen 127.0.0.1:*\n"
       // The default, a post-quantum exchange, is most of the cost of a test.
       << "KexAlgorithms curve25519-sha256\n"
       << "MaxSessions " << options_.max_sessions << "\nSubsystem sftp " << sftp << "\n"
       << authentication_for(options_.login)
       // A sanitized `stage serve` would refuse to start after the preloaded account library.
       << "SetEnv ASAN_OPTIONS=verify_asan_link_order=0";
  for (const auto& [name, value] : account_environment(home())) text << ' ' << name << '=' << value;
  if (options_.sftp_only) text << "\nForceCommand " << sftp;
  write_file(folder_ / "sshd_config", text.str() + "\n");
}

void Sshd::write_pam_config() const {
  std::ostringstream text;
  text << "auth required " << Sandbox::account_library().string() << " [Verification code: ] "
       << secret << ' ' << (folder_ / "answers").string()
       << "\naccount required pam_permit.so\nsession required pam_permit.so\n";
  write_file(folder_ / "pam/sshd", text.str());
  write_file(folder_ / "pam/other", "");
}

void Sshd::write_client_config() const {
  write_file(known_hosts(),
             "[127.0.0.1]:" + std::to_string(port()) + " " + read_file(folder_ / "host_key.pub"));
  std::ostringstream text;
  text << "Host " << alias() << "\n"
       << options_.client_config << "\nHostName 127.0.0.1\nPort " << port() << "\nUser " << user
       << "\nIdentityFile " << client_key().string() << "\nUserKnownHostsFile "
       << known_hosts().string() << "\nGlobalKnownHostsFile /dev/null\n";
  write_file(config(), text.str());
}

void Sshd::serve(int socket) {
  ++connections_;
  Environment environment = account_environment(home());
  environment["STAGE_TEST_PAM"] = folder_ / "pam";
  servers_.emplace_back(Launch{
      .arguments = {SSHD_PROGRAM, "-i", "-f", folder_ / "sshd_config", "-E", folder_ / "log"},
      .environment = environment,
      .socket = socket});
  close(socket);
}

}  // namespace stage::test
