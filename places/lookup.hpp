#pragma once

#include "base/paths.hpp"
#include "places/places.hpp"
#include "sync/store/reading.hpp"

// From a typed place to what is there.
namespace stage {

/// Whether a place that does not exist is an error, of the kind `usage`.
enum class Presence { optional, required };

Result<Resolved> look_up(Transport& transport, const Place& place, Presence presence,
                         const Places& places);
/// The same, for a place that was resolved along with others. See missing_place() for `transport`.
Result<Resolved> checked_lookup(Result<Resolved> found, Transport* transport, const Place& place,
                                Presence presence, const Places& places);

struct OpenFolder {
  Place place;
  Transport* transport = nullptr;
  Resolved root;

  [[nodiscard]] backup::BackupFolder as_backup() const { return {*transport, root, place.shown()}; }
  /// Going by their paths alone.
  [[nodiscard]] bool lies_below(const OpenFolder& other) const {
    return root.path != other.root.path && is_within(root.path, other.root.path);
  }
  [[nodiscard]] cluster::SiteFolder at_site(const Places& places) const {
    return places.at_site(place, *transport, root);
  }
};

/// Logs in and looks the folder up. It is always the folder itself, with or without a slash.
Result<OpenFolder> open_folder(const std::string& text, Presence presence, Places& places);

/// Fails as `usage` if one lies inside the other.
Status refuse_overlap(const OpenFolder& from, const OpenFolder& to, bool may_write,
                      const Cancel& cancel);

}  // namespace stage
