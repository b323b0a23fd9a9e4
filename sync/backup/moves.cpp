#include "sync/backup/moves.hpp"

#include "base/paths.hpp"

namespace stage::backup {

void Moves::add(Sorter<Name>& names, const Item& item) {
  const std::string looks =
      number_key(item.digest.high, item.digest.low, item.stamp.mtime.seconds) + item.target;
  names.add(looks, {looks, {item.path, item.stamp.size}});
}

void Moves::add_gone(const Item& item) { add(gone_, item); }

void Moves::add_arrival(const Item& item) { add(arrivals_, item); }

Spool<Gone> Moves::paired() && {
  if (gone_.empty()) return {};
  Sorter<Gone> by_path;
  Cursor<Name> arrivals = arrivals_.finish().read();
  for (auto& [looks, file] : gone_.finish().read()) {
    while (arrivals.front() != nullptr && arrivals.front()->looks < looks) arrivals.pop();
    if (arrivals.front() != nullptr && arrivals.front()->looks == looks) {
      file.moved_to = arrivals.front()->file.path;
      arrivals.pop();
    }
    by_path.add(tree_order_key(file.path), file);
  }
  return by_path.finish();
}

}  // namespace stage::backup
