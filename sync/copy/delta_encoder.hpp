#pragma once

#include "sync/copy/content_hasher.hpp"

namespace stage {

/// Turns one file's data into pieces, leaving out the blocks that the destination's old version has
/// and the runs of zeros that can be holes.
class DeltaEncoder {
public:
  DeltaEncoder(std::vector<Digest> old_blocks, bool leaves_holes)
      : old_blocks_(std::move(old_blocks)), leaves_holes_(leaves_holes) {}

  /// `hasher` has had this data, which must not cross the end of a block if there are old ones.
  /// With `is_last`, there is at least one piece.
  std::vector<Piece> add(std::string data, const ContentHasher* hasher, bool is_last);

private:
  void cut_out_holes(std::string data, bool is_last, std::vector<Piece>& pieces);

  const std::vector<Digest> old_blocks_;
  const bool leaves_holes_;
  std::vector<std::string> block_;
  std::uint64_t hole_ = 0;
};

}  // namespace stage
