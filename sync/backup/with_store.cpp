#include "sync/backup/with_store.hpp"

#include "sync/reconnect.hpp"

namespace stage::backup {

Status with_store(const BackupFolder& backup, Observer& observer, const Cancel& cancel,
                  const std::function<Status(Store&)>& use) {
  return with_reconnects({&backup.place}, observer, cancel, [&]() -> Status {
    observer.on_phase(Phase::scanning, 0, 0);
    Store store{backup.place, backup.root, backup.reads_everything};
    STAGE_TRY(store.load(observer, cancel));
    STAGE_TRY(require_backup(store, backup.shown));
    return use(store);
  });
}

}  // namespace stage::backup
