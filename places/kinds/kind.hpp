#pragma once

#include "places/access.hpp"
#include "transports/transport.hpp"

namespace stage {

/// One kind of place, with the logins that this run has made to places of that kind. `host` is what
/// a typed place has before its colon. Every method is safe from any thread.
class PlaceKind {
public:
  virtual ~PlaceKind() = default;

  /// Shown beside its names when a shell completes them.
  [[nodiscard]] virtual std::string title() const = 0;
  [[nodiscard]] virtual bool claims(const std::string& host) const = 0;
  /// Logs in if need be: once for each account, however many names it has.
  virtual Result<Transport*> open(const std::string& host, const Cancel& cancel) = 0;

  /// The hosts that the user is known to have.
  [[nodiscard]] virtual std::vector<std::string> names() const { return {}; }
  /// Those of them that are set up for stage, and so are asked when no host is named.
  [[nodiscard]] virtual std::vector<std::string> configured_names() const { return {}; }
  /// Whether a local path that starts with `word` is likely to be such a place without its colon.
  [[nodiscard]] virtual bool suggests_a_colon(const std::string& /*word*/) const { return false; }

  /// The profile of its cluster, if it has one. It does not log in.
  virtual const cluster::Site* site(const std::string& /*host*/) { return nullptr; }
  /// The file in which stage keeps its login, if there is one.
  [[nodiscard]] virtual std::optional<std::string> token_file(const std::string& /*host*/) const {
    return std::nullopt;
  }
  /// The variables that hold its login just now, and that a scheduled job would lack.
  [[nodiscard]] virtual std::vector<std::string> login_variables(
      const std::string& /*host*/) const {
    return {};
  }
  /// Whether its login is known to end, with nothing to renew it.
  [[nodiscard]] virtual bool login_expires(const std::string& /*host*/) const { return false; }
  /// SSH's configuration applies to it, its hosts take a `user@`, and its relative paths start at
  /// the login directory.
  [[nodiscard]] virtual bool is_over_ssh() const { return false; }
};

}  // namespace stage
