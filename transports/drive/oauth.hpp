#pragma once

#include "transports/drive/credentials.hpp"
#include "transports/http/client.hpp"

// Google's OAuth endpoints. A refusal fails as `login`, and is never tried again.
namespace stage::drive {

struct Grant {
  AccessToken token;
  std::string refresh_token;  ///< From a new login only.
  std::string scope;
};

Result<Grant> refresh(http::Client& http, const Credentials& credentials, const Cancel& cancel);
Status revoke(http::Client& http, const Credentials& credentials, const Cancel& cancel);

/// The loopback flow, with PKCE.
class Consent {
public:
  Consent(Client client, std::string scope, std::string redirect);

  [[nodiscard]] std::string url() const;
  /// The code in the address that the browser was sent to. Fails as `usage` if this is not that
  /// address, and as `login` if the user declined.
  [[nodiscard]] Result<std::string> code_in(std::string_view address) const;
  Result<Grant> redeem(http::Client& http, const std::string& code, const Cancel& cancel) const;

private:
  Client client_;
  std::string scope_;
  std::string redirect_;
  std::string state_;
  std::string verifier_;
};

/// The device flow, which allows the narrow scope only. `show` gets an address and a code.
Result<Grant> grant_by_device(
    http::Client& http, const Client& client,
    const std::function<void(const std::string&, const std::string&)>& show, const Cancel& cancel);

}  // namespace stage::drive
