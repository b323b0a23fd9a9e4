#include "sync/state/ledger_keeper.hpp"

#include <fcntl.h>
#include <unistd.h>

#include "base/paths.hpp"
#include "base/platform/flush.hpp"
#include "base/spare_folder.hpp"
#include "base/text.hpp"

namespace stage {
namespace {

constexpr Millis kJournalInterval{200};

}  // namespace

Status LedgerKeeper::lock() {
  locks_.emplace(
      state_.files, LockTiming{},
      [this] {
        lock_lost_ = true;
        stop_.request();
      },
      [this](const std::string& text) { observer_.on_note(text); });
  const auto is_refusal = [](const Status& locked) {
    return locked.is(ErrorKind::guard) || locked.is(ErrorKind::cancelled);
  };
  for (Ledger* ledger : ledgers_) {
    Status locked = lock_in_state_folder(*ledger);
    if (is_refusal(locked)) return locked;
    if (locked) {
      ledger->start_writing();
      continue;
    }
    writable_ = locked;
    Status spare = lock_in_spare_folder(*ledger);
    if (is_refusal(spare)) return spare;
    if (spare) {
      ledger->start_writing_to_spare();
      observer_.on_note(printable(state_.folder) + " cannot be written (" + locked.error().message +
                        "); until it can, this machine keeps its records in " +
                        spare_folder_for(state_.folder));
    } else {
      note_stateless(locked.error());
    }
  }
  return {};
}

Status LedgerKeeper::lock_in_state_folder(const Ledger& ledger) {
  STAGE_TRY(make_private_folder(state_.folder));
  return locks_->acquire(ledger.lock_path(), stop_);
}

Status LedgerKeeper::lock_in_spare_folder(const Ledger& ledger) {
  if (is_held(ledger.lock_path())) return held_by_another();
  const std::string spare = spare_folder_for(state_.folder);
  STAGE_TRY(make_spare_folder(spare));
  return locks_->acquire(join_path(spare, name_of(ledger.lock_path())), stop_);
}

Status LedgerKeeper::store_moves(const std::map<const Ledger*, std::vector<std::string>>& moved) {
  if (moved.empty()) return {};
  if (!writable_) return writable_.error().within("cannot write in " + printable(state_.folder));
  const LedgerIndex index(state_.folder);
  STAGE_TRY(index.readable());
  for (const auto& [ledger, paths] : moved) STAGE_TRY(forget_elsewhere(index, *ledger, paths));
  for (Ledger* ledger : ledgers_) STAGE_TRY(ledger->store());
  // A new ledger is on the disk only once its folder is. Not every file system offers this.
  if (const auto folder = open_file(state_.folder, O_RDONLY)) (void)flush_to_disk(folder->get());
  return {};
}

Status LedgerKeeper::forget_elsewhere(const LedgerIndex& index, const Ledger& ledger,
                                      const std::vector<std::string>& paths) {
  for (Ledger* own : ledgers_) {
    if (own != &ledger) own->forget_copies(ledger, paths);
  }
  for (const auto& other : index.overlapping(ledger)) {
    const auto is_other = [&](const Ledger* own) { return own->lock_path() == other->lock_path(); };
    if (std::any_of(ledgers_.begin(), ledgers_.end(), is_other)) continue;
    STAGE_TRY(lock_in_state_folder(*other));
    if (Status loaded = other->load(); !loaded && !loaded.is(ErrorKind::damaged)) return loaded;
    other->start_writing();
    other->forget_copies(ledger, paths);
    STAGE_TRY(other->store());
  }
  return {};
}

Status LedgerKeeper::load(bool alone) {
  index_.emplace(state_.folder);
  for (Ledger* ledger : ledgers_) {
    Status loaded = ledger->load();
    if (loaded.is(ErrorKind::usage)) return loaded;
    if (!loaded) observer_.on_note("going on without the ledger " + loaded.error().message);
    if (!alone) index_->inform(*ledger);
  }
  journalling_.emplace(kJournalInterval, [this] {
    for (Ledger* ledger : ledgers_) ledger->flush();
  });
  return {};
}

Status LedgerKeeper::close(Status outcome) {
  journalling_.reset();
  if (lock_lost_) return lock_lost();
  for (Ledger* ledger : ledgers_) {
    const Status saved = ledger->save(static_cast<bool>(outcome));
    if (!saved) note_stateless(saved.error());
    if (!saved || !ledger->is_being_written()) ledger->mark_outdated();
  }
  return outcome;
}

void LedgerKeeper::note_stateless(const Error& cause) {
  observer_.on_note("this run cannot be recorded in " + printable(state_.folder) + ": " +
                    cause.message);
}

}  // namespace stage
