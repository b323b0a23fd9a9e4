#include "cli/commands/backup_place.hpp"

#include <fmt/format.h>

#include "base/text.hpp"
#include "cli/lookup.hpp"
#include "sync/reconnect.hpp"
#include "sync/scan/overlap.hpp"

namespace stage::cli {

Result<OpenFolder> open_folder(const std::string& text, bool must_exist, Context& context) {
  OpenFolder folder;
  STAGE_ASSIGN(folder.place, parse_place(text));
  folder.place = folder.place.without_trailing_slash();
  STAGE_ASSIGN(folder.transport, context.open(folder.place));
  STAGE_ASSIGN(folder.root, look_up(*folder.transport, folder.place, must_exist, context));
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

Status with_store(const OpenFolder& backup, Observer& observer, const Cancel& cancel,
                  const std::function<Status(backup::Store&)>& use, bool reads_everything) {
  return with_reconnects({backup.transport}, observer, cancel, [&]() -> Status {
    observer.on_phase(Phase::scanning, 0, 0);
    backup::Store store{*backup.transport, backup.root, reads_everything};
    STAGE_TRY(store.load(observer, cancel));
    STAGE_TRY(backup::require_backup(store, backup.place.shown()));
    return use(store);
  });
}

Result<std::size_t> parse_count(const std::optional<std::string>& text, const std::string& flag) {
  if (!text) return 0;
  const auto count = parse_integer<std::size_t>(trimmed(*text));
  if (count > 0U) return *count;
  return usage_error(
      fmt::format("{} takes a whole number from 1 up, not {}", flag, printable(*text)));
}

}  // namespace stage::cli
