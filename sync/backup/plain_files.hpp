#pragma once

#include "sync/backup/store.hpp"
#include "sync/copy/copier.hpp"

// Working out what the files under their own names are.
namespace stage::backup {

/// Hashes files of a tree. One that cannot be read has no digest in the answer.
Result<ByName<Digest>> hash_files(Transport& place, const std::string& root, const Tree& tree,
                                  const std::vector<std::string>& paths, bool follow_links,
                                  const Endpoints& ends);

/// The digests of files that another tool put there, where the place's own checksum shows them to
/// be the source's. That spares reading them back.
Result<ByName<Digest>> recognise_copies(const Store& store, const Tree& plain,
                                        const std::string& source_root, const Tree& source,
                                        bool follow_links, const Endpoints& ends);

/// The digest of each plain file that is, or may be, of use. Most are known by size and time. Read
/// are only those of the size of one of their path's versions, or of its file in `source`.
Result<ByName<Digest>> identify_plain(const Store& store, const Tree& plain, const Tree* source,
                                      const Endpoints& ends, ByName<Digest> known = {});

/// Adds to the store's manifest what a killed run had sent, as snapshot `number`.
Status take_up_strays(Store& store, const Tree& plain, std::uint32_t number, const Endpoints& ends);

}  // namespace stage::backup
