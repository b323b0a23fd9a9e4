#pragma once

#include "base/paths.hpp"
#include "places/places.hpp"
#include "sync/inside/container.hpp"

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
  std::shared_ptr<backup::Keyring> keyring;

  /// As the one backup that the command is about.
  [[nodiscard]] backup::BackupFolder as_backup() const;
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

/// A file or a folder, which may also be one that a backup or a set of shards holds.
struct OpenPath : OpenFolder {
  /// Without one, the root exists.
  std::optional<Container> container;

  /// The one that it is or lies in, or else those below it. Fails as `usage` if there are none.
  [[nodiscard]] Result<std::vector<Container>> containers(Observer& observer,
                                                          const Cancel& cancel) const;
  /// The same without shards.
  [[nodiscard]] Result<std::vector<Container>> backups(Observer& observer,
                                                       const Cancel& cancel) const;
  /// For one that it lies in, or that lies below it.
  [[nodiscard]] Place place_of(const Container& other) const;
  /// For a flag that only a backup can serve.
  [[nodiscard]] Error has_no_history(const std::string& flag) const;
};

/// Logs in and looks `text` up, or the path `inner` below it.
Result<OpenPath> open_path(const std::string& text, const std::string& inner, Places& places,
                           Look look = Look::for_any);

/// The same, for a backup or a part of one.
Result<OpenPath> open_backup(const std::string& text, Places& places);

/// Fails as `usage` if one lies inside the other.
Status refuse_overlap(const OpenFolder& from, const OpenFolder& to, bool may_write,
                      const Cancel& cancel);

}  // namespace stage
