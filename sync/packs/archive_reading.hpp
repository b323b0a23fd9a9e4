#pragma once

#include "sync/packs/archive.hpp"

namespace stage::backup {

struct StoredItems {
  Transport& place;
  ByName<ArchivedItem>& items;
  /// Guards the items' locations, which lose their first when it proves bad.
  std::mutex& mutex;
  bool keeps_order = false;
};

/// Archive::get(). Neighbours in a tar are fetched in one read.
Status read_archived(const StoredItems& stored, Queue<ReadRequest>& files, ReadSink& sink,
                     const Cancel& cancel);

}  // namespace stage::backup
