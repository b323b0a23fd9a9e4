#pragma once

#include <atomic>
#include <list>
#include <memory>
#include <optional>
#include <string>

#include "tests/support/process.hpp"
#include "tests/support/relay.hpp"
#include "tests/support/sftp_faults.hpp"
#include "tests/support/temp_dir.hpp"

namespace stage::test {

enum class Login { key, key_then_code, password };

struct SshdOptions {
  std::string alias = "cluster";
  Login login = Login::key;
  /// Commands are refused.
  bool sftp_only = false;
  /// SFTP does not go through the shell, so only commands meet `startup`.
  bool internal_sftp = false;
  int max_sessions = 10;
  /// Shell code that runs at the start of each session.
  std::string startup;
  /// Puts the filter before sftp-server.
  std::optional<SftpFaults> faults;
  /// The client's configuration leads through `relay()`.
  bool relayed = false;
  /// More lines for this host in the client's configuration, which outrank the generated ones.
  std::string client_config;
};

/// A real OpenSSH server on loopback, with its own keys and account, run by the current user.
/// Each connection gets an `sshd -i`, so it is ready as soon as it is constructed.
class Sshd {
public:
  static constexpr const char* user = "tester";
  /// The password, or the second factor's code.
  static constexpr const char* secret = "271828";

  explicit Sshd(SshdOptions options = {});

  const std::string& alias() const { return options_.alias; }
  /// For `ssh -F`.
  std::filesystem::path config() const { return folder_ / "ssh_config"; }
  /// The login directory, which the test can also reach directly.
  std::filesystem::path home() const { return folder_ / "home"; }
  std::filesystem::path client_key() const { return folder_ / "client_key"; }
  std::filesystem::path known_hosts() const { return folder_ / "known_hosts"; }
  int port() const { return relay_ ? relay_->port() : listener_->port(); }
  Relay& relay() { return *relay_; }

  /// For sessions that start later. The server must have been given `faults`.
  void set_faults(const SftpFaults& faults);
  /// Whether `stall_after` has held a request back, and all those before it have been carried out.
  bool stalled() const;
  /// As a reinstalled server would, leaving `known_hosts` out of date.
  void change_host_key();

  int connections() const { return connections_; }
  int logins() const;
  /// How many passwords or codes were tried, right or wrong.
  int answers() const;
  /// How many sessions ran something other than SFTP, or tried to.
  int commands() const;
  std::string log() const;

private:
  void write_server_config() const;
  void write_pam_config() const;
  void write_client_config() const;
  void serve(int socket);

  SshdOptions options_;
  TempDir folder_;
  std::atomic<int> connections_ = 0;
  std::list<Process> servers_;
  std::unique_ptr<Listener> listener_;
  std::unique_ptr<Relay> relay_;
};

/// Writes an Ed25519 key without a passphrase, and its ".pub".
void generate_key(const std::filesystem::path& path);

}  // namespace stage::test
