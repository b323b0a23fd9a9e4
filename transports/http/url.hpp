#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace stage::http {

using Parameters = std::vector<std::pair<std::string, std::string>>;

/// Of a server.
struct Url {
  std::string scheme;
  std::string host;  ///< With its port, unless that is the usual one.

  /// HTTPS unless it says HTTP. Empty for any other kind, and for one with a password or a path.
  static std::optional<Url> parse(const std::string& text);
  [[nodiscard]] std::string text() const { return scheme + "://" + host; }
};

std::string url_encoded(std::string_view text);
std::string url_decoded(std::string_view text);
/// For a query or a form. Those without a value are left out.
std::string encoded(const Parameters& parameters);

}  // namespace stage::http
