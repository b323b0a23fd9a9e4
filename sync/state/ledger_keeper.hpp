#pragma once

#include "sync/events.hpp"
#include "sync/state/locks.hpp"
#include "sync/state/related_ledgers.hpp"

namespace stage {

namespace backup {
class Keyring;
}  // namespace backup

/// Where ledgers and their locks live: a folder on this machine.
struct State {
  Transport& files;
  std::string folder;
  /// For the encrypted backups that a run comes upon.
  std::shared_ptr<backup::Keyring> keyring;
};

/// Looks after a run's ledgers. Trouble with them, such as a full home folder, is a note and stops
/// no copy. It does stop a move, whose mark is all that guards the only copy.
class LedgerKeeper {
public:
  /// `stop` is requested if another run takes a lock over.
  LedgerKeeper(const State& state, std::vector<Ledger*> ledgers, Observer& observer, Cancel& stop)
      : state_(state), ledgers_(std::move(ledgers)), observer_(observer), stop_(stop) {}

  /// Without this, nothing is written.
  Status lock();
  /// With `alone`, they do not hear what other ledgers know of their files.
  Status load(bool alone = false);
  /// Every ledger that there was at load().
  [[nodiscard]] const LedgerIndex& index() const { return *index_; }
  /// Brings the marks of moved files to the disk, and takes those paths out of every other ledger
  /// that knows their copies. Fails as `guard` while another run is using one of those.
  Status store_moves(const std::map<const Ledger*, std::vector<std::string>>& moved);
  /// Stores the ledgers, and gives the run's outcome.
  Status close(Status outcome);

private:
  Status lock_in_state_folder(const Ledger& ledger);
  Status lock_in_spare_folder(const Ledger& ledger);
  Status forget_elsewhere(const LedgerIndex& index, const Ledger& ledger,
                          const std::vector<std::string>& paths);
  void note_stateless(const Error& cause);

  const State& state_;
  std::vector<Ledger*> ledgers_;
  Observer& observer_;
  Cancel& stop_;
  std::atomic<bool> lock_lost_ = false;
  /// Why the state folder cannot be written, if so.
  Status writable_;
  std::optional<LedgerIndex> index_;
  std::optional<Locks> locks_;
  std::optional<Ticker> journalling_;
};

}  // namespace stage
