#pragma once

#include "sync/store/store.hpp"

namespace stage::backup {

struct PackChecking {
  std::function<void(std::uint64_t bytes)> on_read;
  /// Once for each pack. It is `damaged` unless every part is as it was written.
  std::function<void(PackId, const Status&)> on_verdict;
};

/// Reads encrypted packs as they are stored, in order, and holds them against their checksums. That
/// takes no key that opens them. The hooks may be called from several threads.
Status check_sealed_packs(const Store& store, const std::vector<PackId>& packs,
                          const PackChecking& hooks, const Endpoints& ends);

}  // namespace stage::backup
