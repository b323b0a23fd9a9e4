#pragma once

#include <array>

#include "sync/state/ledger.hpp"

namespace stage {

/// An end's path, without the account that it is reached by.
std::string_view path_of_end(std::string_view end);

/// The ledgers in a state folder. A file can be in several: a folder is pushed one day, and one of
/// its files or subfolders the next.
class LedgerIndex {
public:
  using Ledgers = std::vector<std::unique_ptr<Ledger>>;

  explicit LedgerIndex(std::string state_folder);

  /// Why one of the files could not be read, if so. It may be any pair's.
  [[nodiscard]] const Status& readable() const { return readable_; }

  /// Tells `ledger` what the others know of the files at its destination.
  void inform(Ledger& ledger) const;

  /// The other ledgers, not yet loaded, whose destination holds that of `ledger` or lies in it.
  [[nodiscard]] Ledgers overlapping(const Ledger& ledger) const;
  /// Those, not yet loaded, whose destination may be that of `ledger` under another address: it has
  /// the same path, or the same source.
  [[nodiscard]] Ledgers at_other_addresses(const Ledger& ledger) const;

private:
  std::string folder_;
  /// Source, destination and partition.
  std::set<std::array<std::string, 3>> ends_;
  Status readable_;
};

}  // namespace stage
