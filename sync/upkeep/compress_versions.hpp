#pragma once

#include "sync/store/store_writer.hpp"

namespace stage::backup {

/// A replaced file goes to versions as it is, by a rename. This moves each of those that are
/// `wanted`, and of which a sample shrinks well, into a pack. Gives the bytes that this freed. One
/// that cannot be read or does not fit stays.
Result<std::uint64_t> compress_versions(const StoreWriter& writer,
                                        const std::function<bool(const Version&)>& wanted,
                                        const Endpoints& ends);

}  // namespace stage::backup
