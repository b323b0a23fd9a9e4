#pragma once

#include "sync/store/store_writer.hpp"

namespace stage::backup {

/// Whether commit() has anything to write or mend.
bool needs_commit(const Store& store);

/// Writes the catalog's unwritten layers as the next manifest, with its spare, and removes the
/// manifests that this supersedes. Fails as `guard` if another run has taken the backup over.
Status commit(const StoreWriter& writer, const Cancel& cancel);

/// For a manifest that had no room for its spare, once there may be some.
Status add_missing_spare(const StoreWriter& writer, const Cancel& cancel);

/// The first layer that the next manifest should hold again, if it must hold those from `first` on.
/// This keeps a backup readable from a few files, and what is written in proportion to the changes.
std::size_t first_to_absorb(const std::vector<std::uint64_t>& row_counts, std::size_t first);

/// Removes the files of the manifests that the catalog does not use, as far as it can. The rest
/// stay in the inventory.
Status remove_superseded(const StoreWriter& writer, const Cancel& cancel);

}  // namespace stage::backup
