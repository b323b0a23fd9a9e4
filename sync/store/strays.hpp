#pragma once

#include "sync/store/store.hpp"

// Strays are data that no manifest names, as a run was killed or a manifest is lost.
namespace stage::backup {

/// A run's mark lists the folders that it adds, and the files that it is about to put under their
/// own names. Nothing else that lies there is ever taken for its work.
constexpr TableFormat kIntentsFormat{"stage-unfinished", 2};

bool may_hold_strays(const Store& store);

enum class Purpose { reading, writing };

/// Adds them to the catalog, as partial or damaged snapshots. `plain` is the result of
/// Store::scan_plain(), if that is at hand.
Status take_up_strays(Store& store, Purpose purpose, const Tree* plain, const Endpoints& ends);

}  // namespace stage::backup
