#pragma once

#include <map>
#include <string>
#include <vector>

#include "transports/ssh/ssh_host.hpp"

namespace stage::ssh {

/// What the user's SSH configuration says of one host, under the keywords of `ssh -G`.
class Settings {
public:
  /// Asks `ssh`, so that Match and Include mean what they mean to it; libssh if there is none.
  static Result<Settings> resolve(const std::string& destination, const std::string& config_file,
                                  const Overrides& overrides = {});

  /// Empty if it is not set, or set to "none".
  [[nodiscard]] std::string get(const std::string& key) const;
  [[nodiscard]] bool enabled(const std::string& key) const;
  [[nodiscard]] bool knows(const std::string& key) const { return values_.contains(key); }
  /// Whether the configuration moved it from the built-in default.
  [[nodiscard]] bool customised(const std::string& key) const;

  /// With `~` expanded, whether they exist or not.
  [[nodiscard]] std::vector<std::string> identity_files() const;
  [[nodiscard]] std::vector<std::string> known_hosts_files(const std::string& key) const;

  /// The configuration's ciphers if it names any, else the usual ones with AES-GCM first.
  [[nodiscard]] std::string ciphers() const;
  /// With %h and the like filled in.
  [[nodiscard]] std::string proxy_command() const;

  /// As if the configuration had asked for it.
  void compress() { values_["compression"] = {"yes"}; }

  [[nodiscard]] bool ssh_installed() const { return ssh_installed_; }
  [[nodiscard]] const std::string& destination() const { return destination_; }
  /// `ssh`, with the configuration file if one was named.
  [[nodiscard]] std::vector<std::string> ssh_words() const;
  /// Puts the overrides after `words`, so that the options that stage depends on come first and
  /// win.
  void add_overrides(std::vector<std::string>& words) const;
  [[nodiscard]] const std::string& config_file() const { return config_file_; }

private:
  using Values = std::map<std::string, std::vector<std::string>>;

  static Values parse(std::string_view dump);
  Status resolve_with_libssh();

  std::string destination_;
  std::string config_file_;
  Overrides overrides_;
  bool ssh_installed_ = true;
  Values values_;
  Values defaults_;
};

bool file_exists(const std::string& path);
std::string expand_home(std::string_view path);
/// A destination must be checked, as ProxyCommand and Match exec pass it to a shell.
bool is_safe_destination(std::string_view destination);

}  // namespace stage::ssh
