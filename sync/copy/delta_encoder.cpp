#include "sync/copy/delta_encoder.hpp"

#include <array>

namespace stage {
namespace {

constexpr std::size_t kSmallestHole = 4 * kKiB;

bool is_all_zeros(std::string_view bytes) {
  static constexpr std::array<char, kSmallestHole> kZeros{};
  return bytes == std::string_view(kZeros.data(), bytes.size());
}

}  // namespace

std::vector<Piece> DeltaEncoder::add(std::string data, const ContentHasher* hasher, bool is_last) {
  std::vector<Piece> pieces;
  block_.push_back(std::move(data));
  const std::uint64_t block =
      hasher == nullptr ? old_blocks_.size() : (hasher->length() - 1) / kBlockSize;
  if (block < old_blocks_.size()) {
    if (!is_last && hasher->length() % kBlockSize != 0) return pieces;
    // A copy made there would fill a hole.
    const auto has_hole = [](std::string_view part) {
      return is_all_zeros(part.substr(0, kSmallestHole));
    };
    if (hasher->last_block() == old_blocks_[block] &&
        !(leaves_holes_ && std::any_of(block_.begin(), block_.end(), has_hole))) {
      pieces.push_back(
          {.hole = std::exchange(hole_, 0), .kept = hasher->length() - block * kBlockSize});
      block_.clear();
    }
  }
  for (std::size_t i = 0; i < block_.size(); ++i)
    cut_out_holes(std::move(block_[i]), is_last && i + 1 == block_.size(), pieces);
  block_.clear();
  return pieces;
}

void DeltaEncoder::cut_out_holes(std::string data, bool is_last, std::vector<Piece>& pieces) {
  std::size_t start = 0;
  for (std::size_t at = 0; leaves_holes_ && at < data.size(); at += kSmallestHole) {
    const std::string_view part = std::string_view(data).substr(at, kSmallestHole);
    // Only a write gives a file its size.
    if (!is_all_zeros(part) || (is_last && at + part.size() == data.size())) continue;
    if (at > start)
      pieces.push_back({.data = data.substr(start, at - start), .hole = std::exchange(hole_, 0)});
    hole_ += part.size();
    start = at + part.size();
  }
  if (start < data.size())
    pieces.push_back({.data = start == 0 ? std::move(data) : data.substr(start),
                      .hole = std::exchange(hole_, 0)});
}

}  // namespace stage
