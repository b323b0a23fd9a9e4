#include "transports/drive/credentials.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>

#include "base/digest.hpp"
#include "base/files.hpp"
#include "base/paths.hpp"
#include "base/text.hpp"
#include "base/units.hpp"

namespace stage::drive {
namespace {

constexpr int kVersion = 1;

}  // namespace

std::string Credentials::fingerprint() const {
  return Sha256::of(refresh_token + private_key + scope);
}

bool Credentials::sees_everything() const {
  const auto scopes = split(scope, ' ');
  return std::any_of(scopes.begin(), scopes.end(), [](std::string_view one) {
    return one == kFullScope || one.ends_with("/drive.readonly");
  });
}

Account::Account(const std::string& folder, const std::string& name, std::string command)
    : path_(join_path(folder, name + ".json")),
      token_path_(join_path(folder, name + ".token")),
      command_(std::move(command)) {}

Result<Credentials> Account::load() const {
  const auto unusable = [this](const std::string& why) {
    return Error{ErrorKind::login, why, "run " + command_};
  };
  const auto text = read_file(path_, kMiB);
  if (text.is(ErrorKind::not_found))
    return unusable("there is no login for Google Drive in " + printable(path_));
  if (!text) return unusable(text.error().within("cannot read " + printable(path_)).message);
  const Json file = Json::parse(*text).value_or(Json());
  if (file.integer("/version") > kVersion) {
    return Error{ErrorKind::usage,
                 fmt::format("{} has version {}, and this stage reads up to {}", printable(path_),
                             file.text("/version"), kVersion),
                 "upgrade stage"};
  }
  Credentials credentials{file.text("/email"),
                          file.text("/scope"),
                          {file.text("/client_id"), file.text("/client_secret")},
                          file.text("/refresh_token"),
                          file.text("/private_key")};
  if (credentials.refresh_token.empty() && credentials.private_key.empty())
    return unusable(printable(path_) + " is damaged");
  return credentials;
}

Status Account::save(const Credentials& credentials) const {
  Json file;
  file.integer("/version", kVersion)
      .text("/email", credentials.email)
      .text("/scope", credentials.scope);
  if (credentials.is_service_account()) {
    file.text("/private_key", credentials.private_key);
  } else {
    file.text("/client_id", credentials.client.id)
        .text("/client_secret", credentials.client.secret)
        .text("/refresh_token", credentials.refresh_token);
  }
  const Status written = replace_private_file(path_, file.compact() + '\n');
  return written ? written : written.error().within("cannot write " + printable(path_));
}

Result<bool> Account::forget() const {
  const Status removed = checked(::unlink(path_.c_str()));
  ::unlink(token_path_.c_str());
  if (removed || removed.is(ErrorKind::not_found)) return static_cast<bool>(removed);
  return removed.error().within("cannot remove " + printable(path_));
}

AccessToken Account::load_token(const Credentials& credentials) const {
  const auto text = read_file(token_path_, kMiB);
  const auto file = text ? Json::parse(*text) : std::nullopt;
  if (!file || file->integer("/version") != kVersion ||
      file->text("/login") != credentials.fingerprint())
    return {};
  return {file->text("/access_token"), file->integer("/use_until").value_or(0)};
}

void Account::save_token(const Credentials& credentials, const AccessToken& token) const {
  if (::access(path_.c_str(), F_OK) != 0) return;
  // It only spares the next run a request.
  (void)replace_private_file(token_path_, Json()
                                              .integer("/version", kVersion)
                                              .text("/login", credentials.fingerprint())
                                              .text("/access_token", token.value)
                                              .integer("/use_until", token.use_until)
                                              .compact());
}

}  // namespace stage::drive
