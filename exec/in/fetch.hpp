#pragma once

#include "exec/in/tree_writer.hpp"
#include "sync/events.hpp"
#include "sync/packs/archive.hpp"

namespace stage::exec {

/// Writes these items of the folder `root`. One that has locations is read from those, and checked
/// against its digest. Any other must stay unchanged while it is read.
Status fetch_items(Transport& place, const std::string& root,
                   const std::vector<backup::ArchivedItem>& items, TreeWriter& writer,
                   Observer& observer, const Cancel& cancel);

}  // namespace stage::exec
