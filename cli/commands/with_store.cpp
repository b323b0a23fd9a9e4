#include "cli/commands/with_store.hpp"

#include "sync/reconnect.hpp"

namespace stage::cli {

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

}  // namespace stage::cli
