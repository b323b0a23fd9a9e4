#pragma once

#include <mutex>

#include "places/kinds/kind.hpp"

namespace stage {

/// SFTP on any host that no other kind claims.
class SshKind final : public PlaceKind {
public:
  explicit SshKind(const Access& access) : access_(access) {}

  [[nodiscard]] std::string title() const override { return "host"; }
  [[nodiscard]] bool claims(const std::string& host) const override { return !host.empty(); }
  Result<Transport*> open(const std::string& host, const Cancel& cancel) override;
  [[nodiscard]] std::vector<std::string> names() const override;
  [[nodiscard]] std::vector<std::string> configured_names() const override;
  [[nodiscard]] bool suggests_a_colon(const std::string& word) const override;
  const cluster::Site* site(const std::string& host) override;
  [[nodiscard]] bool is_over_ssh() const override { return true; }

  /// The one that open() gives, whether it has logged in or not.
  Result<sftp::SftpTransport*> transport_for(const std::string& host);

private:
  struct Account {
    std::unique_ptr<sftp::SftpTransport> transport;
    std::once_flag tried;
    Status login;
  };

  Result<Account*> account_for(const std::string& host);

  const Access& access_;
  std::mutex mutex_;
  std::map<std::string, Account> by_identity_;
  std::map<std::string, Account*> by_host_;
};

}  // namespace stage
