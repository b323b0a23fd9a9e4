#pragma once

#include "sync/packs/lone_packs.hpp"
#include "sync/store/store.hpp"

// Packs that this run, or a stopped one, has written and that no manifest names yet.
namespace stage::backup {

PackId id_of(const LonePack& pack);

/// Makes it known to the store, so that rows may name it, and gives the place of its file.
Stored take_in(const Store& store, const LonePack& pack);

/// As far as it can. It leaves alone the files of any pack that is known.
Status remove_unnamed_packs(const Store& store, const std::vector<std::string>& files,
                            const Cancel& cancel);

}  // namespace stage::backup
