#include "transports/ssh/ssh_host.hpp"

#include <fmt/format.h>

#include "base/process.hpp"
#include "base/text.hpp"
#include "transports/ssh/client_choice.hpp"
#include "transports/ssh/libssh_auth.hpp"
#include "transports/ssh/libssh_connection.hpp"
#include "transports/ssh/libssh_session.hpp"
#include "transports/ssh/openssh_connection.hpp"

namespace stage::ssh {
namespace {

/// Empty if no certificate that a login would offer has an end.
std::string end_of_certificate(const Settings& settings) {
  std::vector<std::string> files{expand_home(settings.get("certificatefile"))};
  for (const std::string& key : settings.identity_files()) files.push_back(key + "-cert.pub");
  for (const std::string& file : files) {
    if (!file_exists(file)) continue;
    const auto shown = run_program({{"ssh-keygen", "-L", "-f", file}});
    if (!shown) continue;
    for (const std::string_view line : split(shown->output, '\n')) {
      if (trimmed(line).starts_with("Valid:") &&
          (contains(line, " to ") || contains(line, " before ")))
        return std::string(line.substr(line.rfind(' ') + 1));
    }
  }
  return "";
}

class SshHost final : public Host {
public:
  SshHost(HostOptions options, Settings settings)
      : options_(std::move(options)),
        settings_(std::move(settings)),
        dialog_(settings_.enabled("batchmode")) {}

  [[nodiscard]] std::string name() const override { return printable(options_.destination); }
  [[nodiscard]] Millis timeout() const override { return options_.timeout; }

  [[nodiscard]] Address address() const override {
    return {settings_.get("user"), lowercase(settings_.get("hostname"))};
  }

  [[nodiscard]] std::string identity() const override {
    // Behind different gateways, one private name can be two machines.
    const std::string route = settings_.get("proxyjump") + settings_.proxy_command();
    return fmt::format("{}@{}:{}{}", address().user, address().host, settings_.get("port"),
                       route.empty() ? "" : " via " + route);
  }

  Result<std::unique_ptr<Connection>> connect(const Cancel& cancel) override {
    const Login login{options_, settings_, dialog_, cancel};
    auto connection = way_ == Way::undecided ? connect_first(login) : connect_again(login);
    dialog_.close();
    if (connection || connection.is(ErrorKind::cancelled)) return connection;
    Error error = connection.error();
    if (error.kind != ErrorKind::unreachable && error.kind != ErrorKind::usage) {
      error.kind = ErrorKind::login;
      refused_ = true;
    }
    return error.within((refused_ ? "cannot log in to " : "cannot connect to ") + name());
  }

  [[nodiscard]] bool allows_more_logins() const override {
    // What a ProxyCommand asks of the user by its own means, we cannot see.
    return way_ != Way::users_master && !dialog_.took_help() && !refused_ &&
           settings_.get("proxycommand").empty();
  }

  [[nodiscard]] std::string needs_a_person() const override {
    if (way_ == Way::users_master) return "this login went through your open ControlMaster";
    if (dialog_.took_help()) return "a login asks for a password or a second factor";
    if (const std::string end = end_of_certificate(settings_); !end.empty())
      return "your certificate for this host is valid only until " + printable(end);
    const auto keys = settings_.identity_files();
    if (std::any_of(keys.begin(), keys.end(), key_opens_unaided)) return "";
    return "no key of yours opens without a passphrase, an agent or a Kerberos ticket";
  }

private:
  enum class Way { undecided, libssh, openssh, users_master };

  Result<std::unique_ptr<Connection>> connect_first(const Login& login) {
    std::string reason = options_.client == Client::openssh ? "--ssh openssh" : "";
    if (options_.client != Client::libssh && master_is_open(settings_)) {
      way_ = Way::users_master;
      options_.log(name() + ": using the open ControlMaster" +
                   (options_.compress ? ", whose own Compression counts" : ""));
      return join_master(settings_);
    }
    const bool may_choose = options_.client == Client::automatic && settings_.ssh_installed();
    if (may_choose) reason = reason_for_openssh(settings_);
    if (reason.empty()) {
      way_ = Way::libssh;
      options_.log(name() + ": logging in with libssh");
      auto connection = connect_with_libssh(login);
      if (!connection.is(ErrorKind::failed) || !may_choose || dialog_.took_help())
        return connection;
      reason = connection.error().message;
    }
    way_ = Way::openssh;
    options_.log(fmt::format("{}: logging in with the system's ssh, for {}", name(), reason));
    return start_master(login, settings_.enabled("controlmaster") &&
                                   settings_.enabled("controlpath") &&
                                   settings_.enabled("controlpersist"));
  }

  Result<std::unique_ptr<Connection>> connect_again(const Login& login) {
    if (way_ == Way::users_master && master_is_open(settings_)) return join_master(settings_);
    const bool needs_prompt = way_ == Way::users_master || dialog_.took_help();
    if (needs_prompt || refused_) {
      return Error{ErrorKind::login, "a new login would need a prompt",
                   "rerun to continue where this run stopped",
                   needs_prompt ? Reason::needs_prompt : Reason::unspecified};
    }
    return way_ == Way::libssh ? connect_with_libssh(login)
                               : start_master(login, /*as_users_master=*/false);
  }

  Result<std::unique_ptr<Connection>> connect_with_libssh(const Login& login) {
    STAGE_ASSIGN(Route route, open_route(login, address_in_use()));
    const std::string reached = route.address;
    auto session = std::make_unique<LibsshSession>(settings_);
    STAGE_TRY(session->log_in(login, std::move(route)));
    const std::lock_guard lock(mutex_);
    address_ = reached;
    return run_session(std::move(session), options_.timeout);
  }

  // One name often stands for several login nodes, which do not share every folder or cache.
  std::string address_in_use() {
    const std::lock_guard lock(mutex_);
    return address_;
  }

  const HostOptions options_;
  const Settings settings_;
  Dialog dialog_;
  std::atomic<Way> way_ = Way::undecided;
  std::atomic<bool> refused_ = false;
  std::mutex mutex_;
  std::string address_;
};

}  // namespace

std::vector<std::string> Overrides::words() const {
  std::vector<std::string> words;
  if (port) words.insert(words.end(), {"-p", *port});
  for (const std::string& file : identities) words.insert(words.end(), {"-i", file});
  if (jump) words.insert(words.end(), {"-J", *jump});
  for (const std::string& option : options) words.insert(words.end(), {"-o", option});
  return words;
}

Result<std::unique_ptr<Host>> open_host(HostOptions options) {
  STAGE_ASSIGN(Settings settings,
               Settings::resolve(options.destination, options.config_file, options.overrides));
  if (options.compress) settings.compress();
  if (options.client == Client::openssh && !settings.ssh_installed()) {
    return Error{ErrorKind::usage, "there is no ssh on the PATH",
                 "install it, or use --ssh libssh"};
  }
  return {std::make_unique<SshHost>(std::move(options), std::move(settings))};
}

}  // namespace stage::ssh
