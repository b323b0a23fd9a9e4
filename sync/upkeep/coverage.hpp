#pragma once

#include "sync/store/reading.hpp"

namespace stage::backup {

/// Takes those whose present version the backup holds out of `files`, which lie below `root`. None
/// is read over a network, as that would refresh its access time.
Status drop_covered(ByName<Entry>& files, Transport& source, const std::string& root,
                    const Reading& backup);

}  // namespace stage::backup
