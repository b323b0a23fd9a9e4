#pragma once

#include "sync/store/store_writer.hpp"

// Freeing the names of files that lie under their own, without losing any.
namespace stage::backup {

struct Displacement {
  std::string path;
  Entry entry;
  /// The version that it is. Without one it is set aside.
  std::optional<Digest> digest;

  auto fields() { return std::tie(path, entry, digest); }
};

Error cannot_make_way(const Error& cause);

/// Moves each to the backup's versions, or aside. Those that stay are reported.
Status displace(const StoreWriter& writer, const Spool<Displacement>& files, const Cancel& cancel);

/// Sets aside the files in versions that claim to have this content and size, and may not.
Status clear_spoiled_versions(const StoreWriter& writer,
                              const std::map<Digest, std::uint64_t>& contents,
                              const Cancel& cancel);

/// For files with digests, once clear_spoiled_versions() has had them.
Status move_to_versions(Store& store, const std::vector<const Displacement*>& files,
                        const std::function<void(const Displacement&, const Error&)>& failed,
                        const Cancel& cancel);

/// Gives each a second name in versions, where the place can, so that it may be renamed over.
Status link_into_versions(Store& store, const std::vector<Displacement*>& files,
                          const Cancel& cancel);

}  // namespace stage::backup
