#include "cli/gdrive/credentials.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include "base/machine.hpp"
#include "base/paths.hpp"
#include "base/text.hpp"
#include "places/drives.hpp"
#include "transports/drive/api.hpp"
#include "transports/drive/login_files.hpp"
#include "transports/drive/node.hpp"

namespace stage::cli::gdrive {
namespace {

/// The waits between tries grow with it, and gdrive's usual 300 would make them minutes long.
constexpr std::int64_t kLongestTimeout = 120;

struct Login {
  drive::Account account;
  drive::Credentials credentials;
  drive::AccessToken token;
};

bool is_there(const std::string& path) { return ::access(path.c_str(), F_OK) == 0; }

/// Empty if we have not been told.
Result<drive::Client> told_client(const std::string& folder) {
  drive::Client client{environment("GDRIVE_CLIENT_ID"), environment("GDRIVE_CLIENT_SECRET")};
  if (client.id.empty() != client.secret.empty())
    return usage_error("GDRIVE_CLIENT_ID and GDRIVE_CLIENT_SECRET go together");
  const std::string file = join_path(folder, "client_secret.json");
  return client.id.empty() && is_there(file) ? drive::read_client(file) : client;
}

Result<Login> from_token_file(const std::string& folder, const drive::Client& client) {
  const drive::Account account(
      folder, "token_v2", "stage login --full-access, and move " + printable(folder) + " away");
  STAGE_ASSIGN(drive::Imported imported, drive::read_other_login(account.path(), ""));
  imported.credentials.client = client;
  return Login{account, imported.credentials};
}

Result<Login> from_flags(const Line& line, const std::string& folder, drive::Client client,
                         const drive::Account& own) {
  // Its folder does not exist, so no token is kept.
  Login login{{"/dev/null", "none", "this again with another token or key"}};
  if (line.has("--access-token")) {
    login.token = {line.text("--access-token"), std::numeric_limits<std::int64_t>::max()};
    if (login.token.value.empty() || printable(login.token.value) != login.token.value)
      return usage_error("--access-token is not a token");
  } else if (line.has("--refresh-token")) {
    if (const auto stages = own.load(); client.id.empty() && stages) client = stages->client;
    if (client.id.empty())
      return usage_error("a refresh token works only with its own client",
                         "set GDRIVE_CLIENT_ID and GDRIVE_CLIENT_SECRET");
    login.credentials = {.client = client, .refresh_token = line.text("--refresh-token")};
  } else {
    const std::string key = line.text("--service-account");
    STAGE_ASSIGN(login.credentials,
                 drive::read_service_account(key.starts_with('/') ? key : join_path(folder, key)));
  }
  login.credentials.scope = drive::kFullScope;
  return login;
}

Result<Login> find_login(const Line& line, Context& context) {
  if (line.has("--access-token") && line.has("--refresh-token"))
    return usage_error("Access token not needed when refresh token is provided");
  const std::string usual = join_path(home_folder(), ".gdrive");
  const std::string folder = environment("GDRIVE_CONFIG_DIR").empty()
                                 ? line.text("--config", usual)
                                 : environment("GDRIVE_CONFIG_DIR");
  STAGE_ASSIGN(const drive::Client client, told_client(folder));
  const drive::Account own = account_of(context.config().drives.at("drive"));
  if (line.has("--access-token") || line.has("--refresh-token") || line.has("--service-account"))
    return from_flags(line, folder, client, own);
  const bool has_token = is_there(join_path(folder, "token_v2.json"));
  if (has_token && !client.id.empty()) return from_token_file(folder, client);
  const auto credentials = own.load();
  if (!credentials) {
    return usage_error(
        credentials.error().message,
        "run stage login --full-access" +
            (has_token ? ", or give the client of the token in " + printable(folder) +
                             " as GDRIVE_CLIENT_ID and GDRIVE_CLIENT_SECRET"
                       : ""));
  }
  // Another folder usually stands for another account.
  if (has_token && tidy_path(folder) != usual)
    context.console.note(
        fmt::format("using the login of {}, since the client of the token in {} is not known",
                    printable(credentials->email), printable(folder)));
  return Login{own, *credentials};
}

std::string as_googleapi_error(const http::Response& response) {
  const auto body = Json::parse(response.body).value_or(Json());
  return fmt::format("googleapi: Error {}: {}, {}", response.status,
                     printable(body.text("/error/message")),
                     printable(body.text("/error/errors/0/reason")));
}

}  // namespace

Result<std::shared_ptr<drive::Api>> log_in(const Line& line, Context& context) {
  STAGE_ASSIGN(Login login, find_login(line, context));
  const std::int64_t seconds = std::min(line.number("--timeout", 0), kLongestTimeout);
  auto api = std::make_shared<drive::Api>(
      login.account, login.credentials,
      seconds > 0 ? std::chrono::seconds(seconds) : context.places.access.timeout_or_usual(),
      login.token);
  api->note = [&console = context.console](const std::string& text) { console.note(text); };
  api->word_refusal = as_googleapi_error;
  return api;
}

}  // namespace stage::cli::gdrive
