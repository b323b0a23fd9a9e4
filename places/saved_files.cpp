#include "places/saved_files.hpp"

#include "base/text.hpp"
#include "sync/backup/known_backups.hpp"
#include "sync/state/related_ledgers.hpp"

namespace stage {
namespace {

Status add_backups_in(const std::string& text, const OpenFolder& folder, Places& places,
                      Observer& observer, BackupsOfAFolder& all) {
  STAGE_ASSIGN(const OpenPath top, open_path(text, "", places));
  if (top.at_site(places).is_purged()) {
    observer.on_note(top.place.shown() + " is purged too, so it does not count as a backup");
    return {};
  }
  STAGE_ASSIGN(const auto backups, top.backups(observer, places.cancel));
  for (const Container& backup : backups) {
    STAGE_ASSIGN(const std::string stands_for,
                 all.files.add(backup, *folder.transport, folder.root.path,
                               /*must_be_its_source=*/!top.container, observer, places.cancel));
    if (!stands_for.empty()) all.places[stands_for] = top.place_of(backup).inside(backup.part);
  }
  return {};
}

}  // namespace

const Place* BackupsOfAFolder::backup_of(std::string_view path) const {
  for (auto next = places.rbegin(); next != places.rend(); ++next) {
    if (is_within(path, next->first)) return &next->second;
  }
  return nullptr;
}

Result<BackupsOfAFolder> read_backups_of(const OpenFolder& folder,
                                         const std::vector<std::string>& given,
                                         const std::string& state_folder, Places& places,
                                         Observer& observer) {
  BackupsOfAFolder all;
  for (const std::string& text : given)
    STAGE_TRY(add_backups_in(text, folder, places, observer, all));
  if (!given.empty()) return all;
  for (const backup::KnownBackup& known : backup::known_backups(state_folder)) {
    const std::string_view source = path_of_end(known.standing.source);
    if (known.source_account != folder.transport->identity() || source.empty() ||
        (!is_within(source, folder.root.path) && !is_within(folder.root.path, source)))
      continue;
    const Status read = add_backups_in(known.place, folder, places, observer, all);
    if (read.is(ErrorKind::cancelled)) return read.error();
    if (!read)
      observer.on_note(
          read.error().within("the backup " + printable(known.place) + " is not counted").message);
  }
  return all;
}

}  // namespace stage
