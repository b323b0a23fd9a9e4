#include "transports/drive/refusals.hpp"

#include <fmt/format.h>

#include <array>

#include "base/json.hpp"
#include "base/text.hpp"

namespace stage::drive {
namespace {

using Remedy = Refusal::Remedy;

constexpr const char* kTomorrow = "what was done is kept, so rerun in 24 hours to continue";
constexpr const char* kMakeRoom =
    "empty Drive's trash or free some space (see stage quota drive:), then rerun";

struct Stop {
  std::string_view reason;
  ErrorKind kind;
  const char* message;
  const char* hint;
};

constexpr std::array<Stop, 12> kStops{{
    {"storageQuotaExceeded", ErrorKind::no_space, "Google Drive is full", kMakeRoom},
    {"quotaExceeded", ErrorKind::no_space, "Google Drive is full", kMakeRoom},
    {"teamDriveFileLimitExceeded", ErrorKind::no_space,
     "the shared drive is full: it holds as many items as it may",
     "empty its trash, or pack small files"},
    {"activeItemCreationLimitExceeded", ErrorKind::no_space,
     "this account has made as many items as Drive allows",
     "delete some for good, or pack small files"},
    {"dailyLimitExceeded", ErrorKind::rate_limited,
     "your Google Cloud project has used up its daily limit of requests", kTomorrow},
    {"downloadQuotaExceeded", ErrorKind::failed, "Drive's daily limit on downloading it is reached",
     "rerun in 24 hours"},
    {"cannotDownloadAbusiveFile", ErrorKind::failed, "Google has flagged it as malware or spam",
     "if you trust it and are its owner, add --acknowledge-abuse"},
    {"domainPolicy", ErrorKind::login, "your organisation does not allow this app to use Drive",
     "ask its administrator"},
    {"accessNotConfigured", ErrorKind::login,
     "the Drive API is not enabled in your Google Cloud project",
     "enable it at https://console.cloud.google.com/apis/library/drive.googleapis.com"},
    {"insufficientPermissions", ErrorKind::login, "the login was not granted this access to Drive",
     "run stage login again, and tick the box for Drive"},
    {"appNotAuthorizedToChild", ErrorKind::guard,
     "it holds something that is hidden from this login", "look at it in the browser"},
    {"appNotAuthorizedToFile", ErrorKind::denied, "this login may touch only what stage made",
     "stage login --full-access lifts that"},
}};

ErrorKind kind_for(long status) {
  switch (status) {
    case 401: return ErrorKind::login;
    case 403: return ErrorKind::denied;
    case 404:
    case 410: return ErrorKind::not_found;
    case 409:
    case 416: return ErrorKind::changed;
    default: return ErrorKind::failed;
  }
}

}  // namespace

Refusal read_refusal(const http::Response& response) {
  if (response.broken) {
    const Error& cause = *response.broken;
    if (cause.kind == ErrorKind::cancelled) return {Remedy::none, cause};
    return {cause.kind == ErrorKind::disconnected ? Remedy::retry : Remedy::none,
            cause.within("cannot reach Google Drive")};
  }
  const Json body = Json::parse(response.body).value_or(Json());
  const std::string reason = body.text("/error/errors/0/reason");
  const std::string message = body.text("/error/message");
  for (const Stop& stop : kStops) {
    if (stop.reason == reason) return {Remedy::none, {stop.kind, stop.message, stop.hint}};
  }
  if (reason == "userRateLimitExceeded" && message == "User rate limit exceeded.") {
    return {Remedy::slow_down,
            {ErrorKind::rate_limited, "Google Drive's daily cap of 750 GB of uploads is reached",
             kTomorrow},
            true};
  }
  if (response.status == 429 || lowercase(reason).ends_with("ratelimitexceeded")) {
    return {Remedy::slow_down,
            {ErrorKind::rate_limited,
             "Google Drive keeps refusing requests as too many, as it does at its daily cap",
             "what was done is kept, so rerun later to continue"}};
  }
  Error error{kind_for(response.status),
              fmt::format("Google Drive answered {}{}{}", response.status,
                          reason.empty() ? "" : ' ' + printable(reason),
                          message.empty() ? "" : " (" + printable(message) + ")")};
  if (error.kind == ErrorKind::not_found) error.reason = Reason::may_be_hidden;
  if (response.status == 401) return {Remedy::new_token, error};
  if (response.status < 500 && response.status != 408) return {Remedy::none, error};
  error.hint = "rerun later";
  return {Remedy::retry, error};
}

}  // namespace stage::drive
