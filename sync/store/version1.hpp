#pragma once

#include "sync/store/store.hpp"

// Version 1 of the format is read here, and nowhere else. Each snapshot had a whole manifest, which
// also listed every other version that was kept, and gave digests but no places.
namespace stage::backup {

/// Only version 1 has names such as 000042r1.zst.
bool has_revisions(const ByName<Entry>& manifest_files);

/// Gives the store one unwritten layer, from the manifests up to `newest`.
Status read_version_1(Store& store, std::uint32_t newest, Depth depth, const Cancel& cancel);

}  // namespace stage::backup
