#pragma once

#include "base/result.hpp"
#include "transports/http/url.hpp"

namespace stage::s3 {

/// Where a store's settings are to be found. With none of the first three, that is the AWS_
/// variables and ~/.aws.
struct Reference {
  std::string profile;
  std::string s3cfg;   ///< A path.
  std::string rclone;  ///< A remote's name.
  /// These two override what is found there.
  std::string endpoint;
  std::string region;
};

struct Keys {
  std::string id;
  std::string secret;
  std::string token;  ///< Only keys that expire have one.

  bool operator==(const Keys&) const = default;
};

struct Settings {
  Keys keys;
  std::string origin;  ///< Of the keys, for messages.
  std::string file;    ///< That holds them, if one does.
  bool keys_are_variables = false;
  bool keys_are_renewed = false;  ///< A program gives them for each run.
  /// Without one it is Amazon's, whose host depends on a bucket's region.
  std::optional<http::Url> endpoint;
  bool endpoint_is_a_variable = false;
  std::string region;
  std::string authorities;  ///< See http::Client.

  [[nodiscard]] http::Url endpoint_in(const std::string& its_region) const;
  [[nodiscard]] std::string host() const { return endpoint ? endpoint->host : "s3.amazonaws.com"; }
};

/// From the user's files and variables as they are now. It asks no server.
Result<Settings> load_settings(const Reference& reference);

}  // namespace stage::s3
