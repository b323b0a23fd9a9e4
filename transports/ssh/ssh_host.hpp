#pragma once

#include <functional>

#include "transports/channel.hpp"

namespace stage::ssh {

enum class Client { automatic, libssh, openssh };

constexpr Millis kUsualTimeout{30'000};

/// What ssh's own flags say. They outrank its configuration, and do not reach a jump host.
struct Overrides {
  std::optional<std::string> port;
  std::vector<std::string> identities;
  std::optional<std::string> jump;
  std::vector<std::string> options;

  [[nodiscard]] std::vector<std::string> words() const;
};

struct HostOptions {
  std::string destination;  ///< `[user@]host`, as for `ssh`.
  std::string config_file;  ///< Empty for the usual ones.
  Client client = Client::automatic;
  Millis timeout = kUsualTimeout;
  /// A program that calls run_askpass_helper(), through which `ssh` sends us its prompts.
  std::string askpass_helper;
  std::function<void(const std::string&)> log = [](const std::string&) {};
  bool compress = false;
  Overrides overrides;
};

/// "host", of "[user@]host".
inline std::string without_user(std::string_view destination) {
  return std::string(destination.substr(destination.rfind('@') + 1));
}

/// Reads the host's configuration. Nothing is sent until connect().
Result<std::unique_ptr<Host>> open_host(HostOptions options);

/// If `ssh` started this process to ask something, relays that and gives the exit code.
std::optional<int> run_askpass_helper(int argc, char** argv);

}  // namespace stage::ssh
