#pragma once

#include "sync/copy/copier.hpp"
#include "sync/copy/fingerprints.hpp"

namespace stage {

/// A file for which the destination has copied bytes by itself, and what it must hold.
struct CopyToCheck {
  std::string temporary;
  std::optional<Digest> digest;
  std::string sha256;  ///< Empty if it was not taken on the way.
  FingerprintRequest original;
};

/// Says which of them are right. A host hashes them if it can; otherwise they are read back.
Result<std::vector<bool>> check_copies(const Endpoints& ends, std::vector<CopyToCheck> copies);

}  // namespace stage
