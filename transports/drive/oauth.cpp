#include "transports/drive/oauth.hpp"

#include <fmt/format.h>

#include <map>

#include "base/text.hpp"
#include "transports/drive/signing.hpp"
#include "transports/http/retries.hpp"
#include "transports/http/url.hpp"

namespace stage::drive {
namespace {

constexpr const char* kConsentUrl = "https://accounts.google.com/o/oauth2/v2/auth";
constexpr const char* kTokenUrl = "https://oauth2.googleapis.com/token";
constexpr const char* kDeviceUrl = "https://oauth2.googleapis.com/device/code";
constexpr const char* kRevokeUrl = "https://oauth2.googleapis.com/revoke";
constexpr std::int64_t kHour = 3600;
constexpr int kMostRetries = 3;

/// Google's answer, which may be a refusal.
Result<Json> post(http::Client& http, const char* url, const http::Parameters& form,
                  const Cancel& cancel) {
  const std::string body = http::encoded(form);
  for (http::Retries retries(http.timeout());;) {
    const http::Response response =
        http.send({"POST", url, {"Content-Type: application/x-www-form-urlencoded"}, body}, cancel);
    const Json answer = Json::parse(response.body).value_or(Json());
    const bool refused = !response.broken && response.status / 100 == 4 && response.status != 429 &&
                         !answer.text("/error").empty();
    if (response.succeeded() || refused) return answer;
    const Error failure = response.broken.value_or(
        Error{ErrorKind::disconnected, fmt::format("it answered {}", response.status),
              "try again later"});
    if (failure.kind == ErrorKind::disconnected && retries.waits() < kMostRetries &&
        retries.wait(cancel))
      continue;
    return cancel.requested() ? cancelled_error() : failure.within("cannot reach Google to log in");
  }
}

Error refusal(const Json& answer, std::string hint = "") {
  const std::string detail = answer.text("/error_description");
  return {ErrorKind::login,
          fmt::format("Google refused the login: {}{}", printable(answer.text("/error")),
                      detail.empty() ? "" : " (" + printable(detail) + ")"),
          std::move(hint)};
}

Result<Grant> grant_in(const Json& answer) {
  const std::string token = answer.text("/access_token");
  if (!answer.text("/error").empty()) return refusal(answer);
  // It goes into a header.
  if (token.empty() || printable(token) != token)
    return Error{ErrorKind::unreachable, "Google's answer holds no token", "check HTTPS_PROXY"};
  const std::int64_t life = answer.integer("/expires_in").value_or(kHour);
  return Grant{{token, wall_clock().seconds + life - std::min<std::int64_t>(60, life / 2)},
               answer.text("/refresh_token"),
               answer.text("/scope")};
}

Result<http::Parameters> proof_of(const Credentials& credentials) {
  if (!credentials.is_service_account()) {
    return http::Parameters{{"grant_type", "refresh_token"},
                            {"refresh_token", credentials.refresh_token},
                            {"client_id", credentials.client.id},
                            {"client_secret", credentials.client.secret}};
  }
  // A minute early, for a clock that runs ahead of Google's.
  const std::int64_t start = wall_clock().seconds - 60;
  const std::string claims = Json()
                                 .text("/iss", credentials.email)
                                 .text("/scope", credentials.scope)
                                 .text("/aud", kTokenUrl)
                                 .integer("/iat", start)
                                 .integer("/exp", start + kHour)
                                 .compact();
  STAGE_ASSIGN(const std::string assertion, signed_token(claims, credentials.private_key));
  return http::Parameters{{"grant_type", "urn:ietf:params:oauth:grant-type:jwt-bearer"},
                          {"assertion", assertion}};
}

}  // namespace

Result<Grant> refresh(http::Client& http, const Credentials& credentials, const Cancel& cancel) {
  STAGE_ASSIGN(const http::Parameters form, proof_of(credentials));
  STAGE_ASSIGN(const Json answer, post(http, kTokenUrl, form, cancel));
  return grant_in(answer);
}

Status revoke(http::Client& http, const Credentials& credentials, const Cancel& cancel) {
  STAGE_ASSIGN(const Json answer,
               post(http, kRevokeUrl, {{"token", credentials.refresh_token}}, cancel));
  const std::string error = answer.text("/error");
  // A token that is already dead needs no cancelling.
  return error.empty() || error == "invalid_token" ? Status{} : refusal(answer);
}

Consent::Consent(Client client, std::string scope, std::string redirect)
    : client_(std::move(client)),
      scope_(std::move(scope)),
      redirect_(std::move(redirect)),
      state_(random_secret()),
      verifier_(random_secret()) {}

std::string Consent::url() const {
  return fmt::format("{}?{}", kConsentUrl,
                     http::encoded({{"response_type", "code"},
                                    {"client_id", client_.id},
                                    {"scope", scope_},
                                    {"redirect_uri", redirect_},
                                    {"state", state_},
                                    {"code_challenge", challenge_for(verifier_)},
                                    {"code_challenge_method", "S256"},
                                    {"access_type", "offline"},
                                    {"prompt", "consent"}}));
}

Result<std::string> Consent::code_in(std::string_view address) const {
  address = trimmed(address);
  address.remove_prefix(address.find('?') + 1);
  std::map<std::string_view, std::string> fields;
  for (const std::string_view field :
       split(address.substr(0, address.find_first_of("#'\"> ")), '&')) {
    const std::size_t equals = field.find('=');
    if (equals != std::string_view::npos)
      fields[field.substr(0, equals)] = http::url_decoded(field.substr(equals + 1));
  }
  if (fields["code"].empty() && fields["error"].empty()) {
    return Error{ErrorKind::usage, "that is not the address that the browser ended on",
                 "it starts with " + redirect_ + " and has code= in it"};
  }
  if (fields["state"] != state_) {
    return Error{ErrorKind::usage, "that address is cut short, or belongs to another login",
                 "open the link above, and paste all of the address that it ends on"};
  }
  if (fields["error"].empty()) return fields["code"];
  return Error{ErrorKind::login, "access was not granted: " + printable(fields["error"]),
               "an app in Testing admits only its test users"};
}

Result<Grant> Consent::redeem(http::Client& http, const std::string& code,
                              const Cancel& cancel) const {
  const http::Parameters form{{"grant_type", "authorization_code"},
                              {"code", code},
                              {"code_verifier", verifier_},
                              {"redirect_uri", redirect_},
                              {"client_id", client_.id},
                              {"client_secret", client_.secret}};
  STAGE_ASSIGN(const Json answer, post(http, kTokenUrl, form, cancel));
  return grant_in(answer);
}

Result<Grant> grant_by_device(
    http::Client& http, const Client& client,
    const std::function<void(const std::string&, const std::string&)>& show, const Cancel& cancel) {
  const http::Parameters asking{{"client_id", client.id}, {"scope", std::string(kNarrowScope)}};
  STAGE_ASSIGN(const Json offer, post(http, kDeviceUrl, asking, cancel));
  if (!offer.text("/error").empty())
    return refusal(offer, "--device needs a client of the type \"TVs and Limited Input devices\"");
  show(offer.text("/verification_url"), offer.text("/user_code"));

  const http::Parameters polling{{"grant_type", "urn:ietf:params:oauth:grant-type:device_code"},
                                 {"device_code", offer.text("/device_code")},
                                 {"client_id", client.id},
                                 {"client_secret", client.secret}};
  std::chrono::seconds interval(std::max<std::int64_t>(1, offer.integer("/interval").value_or(5)));
  const auto deadline =
      Steady::now() + std::chrono::seconds(offer.integer("/expires_in").value_or(kHour));
  while (Steady::now() < deadline) {
    if (!cancel.sleep_until(Steady::now() + interval)) return cancelled_error();
    STAGE_ASSIGN(const Json answer, post(http, kTokenUrl, polling, cancel));
    const std::string error = answer.text("/error");
    if (error == "slow_down") {
      interval += 5s;
    } else if (error != "authorization_pending") {
      return grant_in(answer);
    }
  }
  return Error{ErrorKind::login, "the code expired before it was entered", "log in again"};
}

}  // namespace stage::drive
