#pragma once

#include "sync/packs/packs.hpp"
#include "sync/store/store.hpp"

namespace stage::backup {

/// Reads the indexes of the wanted packs, a few at a time. Where one is lost or damaged, the tar
/// itself is read if it can be, and Pack::bad_index says why.
Status for_each_pack(const Store& store, const std::function<bool(PackId)>& wanted,
                     const std::function<Status(PackId, const Pack&)>& visit, const Cancel& cancel);

}  // namespace stage::backup
