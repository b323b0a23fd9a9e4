#include "transports/transport.hpp"

#include <algorithm>

namespace stage {

void sort_listing(Listing& listing) {
  std::sort(listing.begin(), listing.end(),
            [](const Entry& a, const Entry& b) { return a.name < b.name; });
  listing.erase(std::unique(listing.begin(), listing.end(),
                            [](const Entry& a, const Entry& b) { return a.name == b.name; }),
                listing.end());
}

const Entry* find_entry(const Listing& listing, std::string_view name) {
  const auto found =
      std::lower_bound(listing.begin(), listing.end(), name,
                       [](const Entry& entry, std::string_view key) { return entry.name < key; });
  return found != listing.end() && found->name == name ? &*found : nullptr;
}

std::optional<Stamp> WriteTarget::replaced_stamp() const {
  if (!replaces || replaces->path() != path || !replaces->seen()) return std::nullopt;
  return replaces->seen()->stamp;
}

Error changed_while_read() {
  return {ErrorKind::changed, "it changed while it was read", "rerun when it is not being written"};
}

Error changed_since_scan() {
  return {ErrorKind::changed, "it changed at the destination during this run",
          "rerun to compare it again"};
}

Error no_longer_a_file() { return {ErrorKind::failed, "it is no longer a plain file", "rerun"}; }

Error base_unusable() {
  return {ErrorKind::damaged, "it could not be copied from a file that is there", "rerun"};
}

Error not_a_folder() {
  return {ErrorKind::failed, "something that is not a folder has its name", "move that away"};
}

}  // namespace stage
