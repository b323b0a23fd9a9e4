#include "sync/state/ledger_keeper.hpp"

#include "base/text.hpp"

namespace stage {
namespace {

constexpr Millis kJournalInterval{200};

}  // namespace

Status LedgerKeeper::lock() {
  locks_.emplace(state_.files, LockTiming{}, [this] {
    lock_lost_ = true;
    stop_.request();
  });
  for (Ledger* ledger : ledgers_) {
    Status locked = acquire(*ledger);
    if (locked.is(ErrorKind::guard) || locked.is(ErrorKind::cancelled)) return locked;
    locked ? ledger->start_writing() : note_stateless(locked.error());
  }
  return {};
}

Status LedgerKeeper::acquire(const Ledger& ledger) {
  STAGE_TRY(make_private_folder(state_.folder));
  return locks_->acquire(
      ledger.lock_path(), [this](const std::string& text) { observer_.on_note(text); }, stop_);
}

Status LedgerKeeper::store_moves(const std::map<const Ledger*, std::vector<std::string>>& moved) {
  const LedgerIndex index(state_.folder);
  for (const auto& [ledger, paths] : moved) STAGE_TRY(forget_elsewhere(index, *ledger, paths));
  for (Ledger* ledger : ledgers_) STAGE_TRY(ledger->save(true));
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
    STAGE_TRY(acquire(*other));
    if (Status loaded = other->load(); !loaded && !loaded.is(ErrorKind::damaged)) return loaded;
    other->start_writing();
    other->forget_copies(ledger, paths);
    STAGE_TRY(other->save(other->last_run_finished()));
  }
  return {};
}

Status LedgerKeeper::load() {
  const LedgerIndex others(state_.folder);
  for (Ledger* ledger : ledgers_) {
    Status loaded = ledger->load();
    if (loaded.is(ErrorKind::usage)) return loaded;
    if (!loaded) observer_.on_note("going on without the ledger " + loaded.error().message);
    others.inform(*ledger);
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
    if (const Status saved = ledger->save(static_cast<bool>(outcome)); !saved)
      note_stateless(saved.error());
  }
  return outcome;
}

void LedgerKeeper::note_stateless(const Error& cause) {
  observer_.on_note("this run cannot be recorded in " + printable(state_.folder) + ": " +
                    cause.message);
}

}  // namespace stage
