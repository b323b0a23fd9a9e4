#include "places/lookup.hpp"

#include <fmt/format.h>

#include "places/shell_syntax.hpp"
#include "places/typos.hpp"
#include "sync/scan/overlap.hpp"

namespace stage {

Result<Resolved> checked_lookup(Result<Resolved> found, Transport* transport, const Place& place,
                                Presence presence, const Places& places) {
  if (found.is(ErrorKind::not_found) || (found && presence == Presence::required && !found->entry))
    return missing_place(found, transport, place, places);
  return found ? std::move(found) : found.error().within("cannot reach " + place.shown());
}

Result<Resolved> look_up(Transport& transport, const Place& place, Presence presence,
                         const Places& places) {
  STAGE_ASSIGN(auto found, transport.resolve({place.transport_path()}, places.cancel));
  if (found[0]) STAGE_TRY(refuse_shell_syntax(place, *found[0]));
  return checked_lookup(std::move(found[0]), &transport, place, presence, places);
}

backup::BackupFolder OpenFolder::as_backup() const {
  backup::BackupFolder backup(*transport, root, place.shown(), keyring);
  backup.place.insist_on_given_key();
  return backup;
}

Result<OpenFolder> open_folder(const std::string& text, Presence presence, Places& places) {
  OpenFolder folder{.keyring = places.access.keyring};
  STAGE_ASSIGN(folder.place,
               presence == Presence::required ? read_source(text) : read_destination(text));
  folder.place = folder.place.without_trailing_slash();
  STAGE_ASSIGN(folder.transport, places.open(folder.place));
  STAGE_ASSIGN(folder.root, look_up(*folder.transport, folder.place, presence, places));
  if (folder.root.entry && folder.root.entry->kind != Kind::folder)
    return usage_error(folder.place.shown() + " is not a folder");
  return folder;
}

Result<std::vector<Container>> OpenPath::containers(Observer& observer,
                                                    const Cancel& cancel) const {
  if (container) return std::vector{*container};
  std::vector<Container> all;
  if (root.entry->kind == Kind::folder) {
    STAGE_ASSIGN(all, containers_below(*transport, root.path, keyring, observer, cancel));
  }
  for (Container& found : all) found.show_as(place_of(found).shown());
  if (all.empty()) return usage_error(place.shown() + " holds no backup and no shards");
  return all;
}

Result<std::vector<Container>> OpenPath::backups(Observer& observer, const Cancel& cancel) const {
  auto all = containers(observer, cancel);
  if (all) std::erase_if(*all, std::not_fn(&Container::is_a_backup));
  if (all ? all->empty() : all.is(ErrorKind::usage))
    return usage_error(place.shown() + " holds no backup");
  return all;
}

Place OpenPath::place_of(const Container& other) const {
  if (is_within(other.root, root.path)) return place.inside(path_below(root.path, other.root));
  Place above = place;
  above.path = place.path.ends_with('/' + other.part)
                   ? place.path.substr(0, place.path.size() - other.part.size() - 1)
                   : other.root;
  return above;
}

Error OpenPath::has_no_history(const std::string& flag) const {
  return usage_error(place.shown() + " is not a backup or a set of shards", "leave out " + flag);
}

Result<OpenPath> open_path(const std::string& text, const std::string& inner, Places& places,
                           Look look) {
  OpenPath path{{.keyring = places.access.keyring}};
  STAGE_ASSIGN(path.place, read_source(text));
  path.place = path.place.without_trailing_slash();
  STAGE_ASSIGN(path.transport, places.open(path.place));
  STAGE_ASSIGN(path.root, look_up(*path.transport, path.place, Presence::optional, places));
  STAGE_ASSIGN(path.container,
               container_at(*path.transport, path.root, look, path.keyring, places.cancel));
  if (!path.container) {
    if (!inner.empty()) return open_path(path.place.inside(inner).text(), "", places, look);
    STAGE_TRY(checked_lookup(path.root, path.transport, path.place, Presence::required, places));
    return path;
  }
  path.container->show_as(path.place_of(*path.container).shown());
  path.container->part = tidy_path(join_path(path.container->part, "./" + inner));
  return path;
}

Result<OpenPath> open_backup(const std::string& text, Places& places) {
  STAGE_ASSIGN(OpenPath path, open_path(text, "", places, Look::for_backups));
  if (path.container) return path;
  return usage_error(path.place.shown() + " is not a backup",
                     "give a folder that stage backup made");
}

Status refuse_overlap(const OpenFolder& from, const OpenFolder& to, bool may_write,
                      const Cancel& cancel) {
  STAGE_ASSIGN(const bool overlap, places_overlap(*from.transport, from.root, *to.transport,
                                                  to.root, may_write, cancel));
  if (!overlap) return {};
  return usage_error(fmt::format("{} and {} are one folder, or lie one inside the other",
                                 from.place.shown(), to.place.shown()),
                     "choose a folder outside it");
}

}  // namespace stage
