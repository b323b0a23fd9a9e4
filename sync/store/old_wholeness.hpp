#pragma once

#include "sync/store/store.hpp"

namespace stage::backup {

/// Version 1 did not note which files are cut. This reads the ends of those that may have taken a
/// whole one's place, and adds what they show to the catalog.
Status examine_old_versions(Store& store, const Cancel& cancel);

}  // namespace stage::backup
