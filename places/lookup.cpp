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

Result<OpenFolder> open_folder(const std::string& text, Presence presence, Places& places) {
  OpenFolder folder;
  STAGE_ASSIGN(folder.place,
               presence == Presence::required ? read_source(text) : read_destination(text));
  folder.place = folder.place.without_trailing_slash();
  STAGE_ASSIGN(folder.transport, places.open(folder.place));
  STAGE_ASSIGN(folder.root, look_up(*folder.transport, folder.place, presence, places));
  if (folder.root.entry && folder.root.entry->kind != Kind::folder)
    return usage_error(folder.place.shown() + " is not a folder");
  return folder;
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
