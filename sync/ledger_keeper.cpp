#include "sync/ledger_keeper.hpp"

#include "base/text.hpp"
#include "sync/related_ledgers.hpp"

namespace stage {
namespace {

constexpr Millis kJournalInterval{200};

}  // namespace

Status LedgerKeeper::lock() {
  locks_.emplace(state_.files, LockTiming{}, [this] {
    lock_lost_ = true;
    stop_.request();
  });
  const auto on_wait = [this](const std::string& text) { observer_.on_note(text); };
  for (Ledger* ledger : ledgers_) {
    Status locked = make_private_folder(state_.folder);
    if (locked) locked = locks_->acquire(ledger->lock_path(), on_wait, stop_);
    if (locked.is(ErrorKind::guard) || locked.is(ErrorKind::cancelled)) return locked;
    locked ? ledger->start_writing() : note_stateless(locked.error());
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
