#pragma once

#include "age/payload.hpp"
#include "transports/transport.hpp"

// A way in is the backup key, encrypted with a passphrase or to a colleague's key. It has a name,
// and lies in the backup twice.
namespace stage::backup {

constexpr std::string_view kPassphraseName = "passphrase";

/// Its file and its spare, below the root.
std::array<std::string, 2> files_of_way(std::string_view name);
/// Empty unless `path` is one of those.
std::optional<std::string> way_at(std::string_view path);

/// What the files of a way in hold, where they are there.
struct WayIn {
  std::array<std::optional<std::string>, 2> copies;

  /// Fails as `denied` if it is for another key or passphrase.
  [[nodiscard]] Result<age::Identity> open(const age::Opener& opener) const;
};

/// By their names.
Result<std::map<std::string, WayIn>> read_ways_in(Transport& place, const std::string& root,
                                                  const Cancel& cancel);

/// What to store.
Result<std::string> wrapped_for(const age::Readers& reader, const age::Identity& backup_key);

}  // namespace stage::backup
