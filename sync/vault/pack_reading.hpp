#pragma once

#include "sync/packs/shape.hpp"
#include "sync/vault/read_router.hpp"

namespace stage::backup {

struct CompressedPack {
  std::string stem;  ///< Its path without a suffix.
  PackForm form;
  std::shared_ptr<const PackShape> shape;
  /// Null unless it is encrypted.
  std::shared_ptr<const age::Identity> key;

  [[nodiscard]] std::string path_of_part(std::size_t index) const;
};

/// Answers `request` as if the pack were a plain tar. A frame that is damaged goes to
/// ReadSink::on_lost().
void read_pack(CompressedPack pack, const ReadRequest& request, ReadSink& sink, ReadRouter& router);

}  // namespace stage::backup
