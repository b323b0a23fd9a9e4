#pragma once

#include "sync/packs/packs.hpp"

namespace stage::backup {

/// Fills in the members by reading the tar itself, as far as it can be read. True if that was all
/// of it, and it holds only files, folders and links.
Result<bool> index_from_tar(Transport& place, const std::string& folder, Pack& pack,
                            const Cancel& cancel);

}  // namespace stage::backup
