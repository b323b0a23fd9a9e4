#pragma once

#include <array>

#include "sync/state/ledger.hpp"

namespace stage {

/// The ledgers in a state folder. A file can be in several: a folder is pushed one day, and one of
/// its files or subfolders the next.
class LedgerIndex {
public:
  explicit LedgerIndex(std::string state_folder);

  /// Tells `ledger` what the others know of the files at its destination.
  void inform(Ledger& ledger) const;

  /// The other ledgers, not yet loaded, whose destination holds that of `ledger` or lies in it.
  [[nodiscard]] std::vector<std::unique_ptr<Ledger>> overlapping(const Ledger& ledger) const;

private:
  std::string folder_;
  /// Source, destination and partition.
  std::set<std::array<std::string, 3>> ends_;
};

}  // namespace stage
