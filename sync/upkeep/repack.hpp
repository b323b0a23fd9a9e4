#pragma once

#include "sync/store/store_writer.hpp"

namespace stage::backup {

/// Writes these packs anew with only what the catalog needs of them, each member under a name that
/// the catalog has for it. `done` is told of each. One that cannot be read or written stays as it
/// is, and is reported.
Status repack(const StoreWriter& writer, const std::set<PackId>& packs,
              const std::function<void(PackId)>& done, const Endpoints& ends);

}  // namespace stage::backup
