#pragma once

#include "base/json.hpp"
#include "base/result.hpp"

namespace stage::drive {

constexpr std::string_view kNarrowScope = "https://www.googleapis.com/auth/drive.file";
constexpr std::string_view kFullScope = "https://www.googleapis.com/auth/drive";

/// An OAuth client that the user has made in Google's console.
struct Client {
  std::string id;
  std::string secret;
};

/// A lasting login: a client and its refresh token, or a service account's key.
struct Credentials {
  std::string email;
  std::string scope;  ///< As granted, with spaces between several.
  Client client;
  std::string refresh_token;
  std::string private_key;

  [[nodiscard]] bool is_service_account() const { return !private_key.empty(); }
  [[nodiscard]] bool sees_everything() const;
  /// Differs after a new login, and gives nothing away.
  [[nodiscard]] std::string fingerprint() const;
};

/// What the user has accepted for one run.
struct Leave {
  bool own_files_only = false;  ///< A source may hold more than the login sees.
  bool flagged_files = false;   ///< Those that Google takes for malware or spam are downloaded.
};

struct AccessToken {
  std::string value;
  std::int64_t use_until = 0;
};

/// One account's files. The login is written by `stage login` alone. Runs keep their access token
/// in a second file, so that one that refreshes cannot undo a login or a logout.
class Account {
public:
  /// `command` is how to log in to it.
  Account(const std::string& folder, const std::string& name, std::string command);

  /// Fails as `login` if there is none, and as `usage` if it is of a later version.
  [[nodiscard]] Result<Credentials> load() const;
  Status save(const Credentials& credentials) const;
  /// Whether there was a login.
  Result<bool> forget() const;

  /// Empty unless it was made from these credentials.
  [[nodiscard]] AccessToken load_token(const Credentials& credentials) const;
  void save_token(const Credentials& credentials, const AccessToken& token) const;

  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] const std::string& login_command() const { return command_; }

private:
  std::string path_;
  std::string token_path_;
  std::string command_;
};

}  // namespace stage::drive
