#pragma once

#include "sync/backup/backup.hpp"
#include "sync/packs/item.hpp"

namespace stage::backup {

/// Pairs the names that vanished with new ones of the same content, one for one. A move keeps the
/// time, which tells it from a new file that happens to be alike.
class Moves {
public:
  void add_gone(const Item& item);
  void add_arrival(const Item& item);
  /// All that are gone, in the tree's order.
  Spool<Gone> paired() &&;

private:
  struct Name {
    std::string looks;
    Gone file;

    auto fields() { return std::tie(looks, file); }
  };

  static void add(Sorter<Name>& names, const Item& item);

  Sorter<Name> gone_;
  Sorter<Name> arrivals_;
};

}  // namespace stage::backup
