#pragma once

#include "cluster/site_folder.hpp"
#include "places/kinds/kind.hpp"
#include "places/place.hpp"

namespace stage {

/// Opens places of any kind, and keeps their logins for the rest of the run.
class Places {
public:
  explicit Places(const Cancel& its_cancel, Access its_access = {});
  Places(const Places&) = delete;
  Places& operator=(const Places&) = delete;

  [[nodiscard]] const std::vector<std::unique_ptr<PlaceKind>>& kinds() const { return kinds_; }
  [[nodiscard]] PlaceKind& kind_of(const std::string& host) const;
  /// The names of `kind` that no other kind takes from it.
  [[nodiscard]] std::vector<std::string> names_of(const PlaceKind& kind) const;

  /// Logs in if need be. Safe from any thread.
  Result<Transport*> open(const Place& place);
  /// Drops every login to places of this one's kind, and with them their transports.
  void close_kind_of(const Place& place);
  /// If `host` was not found and is a typo of a known name, the failure says so.
  [[nodiscard]] Error with_spelling_hint(const Error& failure, const std::string& host) const;

  /// The profile of a host, or with "" of this machine. Null if there is none.
  [[nodiscard]] const cluster::Site* site_of(const std::string& host) const {
    return kind_of(host).site(host);
  }
  [[nodiscard]] cluster::SiteFolder at_site(const Place& place, Transport& transport,
                                            const Resolved& root) const;

  /// Not to be changed once a place has been opened.
  Access access;
  const Cancel& cancel;

private:
  std::vector<std::unique_ptr<PlaceKind>> kinds_;
};

}  // namespace stage
