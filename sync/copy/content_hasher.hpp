#pragma once

#include "base/digest.hpp"
#include "transports/transport.hpp"

namespace stage {

/// Digests a file as it streams past: the whole, each block, and each start that could be resumed.
class ContentHasher {
public:
  /// It also takes the digest of the first `mark` bytes.
  explicit ContentHasher(std::uint64_t mark = 0) : mark_(mark) {}

  void add(std::string_view data) {
    while (!data.empty()) {
      std::string_view part = data.substr(0, kBlockSize - length_ % kBlockSize);
      if (length_ < mark_) part = part.substr(0, mark_ - length_);
      whole_.add(part);
      // The first block's digest is the whole's so far, which spares small files a second pass.
      if (block_) block_->add(part);
      length_ += part.size();
      data.remove_prefix(part.size());
      if (length_ == mark_) at_mark_ = whole_.digest();
      if (length_ % kBlockSize != 0) continue;
      starts_.push_back(whole_.digest());
      blocks_.push_back(block_ ? block_->digest() : starts_.back());
      block_.emplace();
    }
  }

  [[nodiscard]] std::uint64_t length() const { return length_; }
  [[nodiscard]] Digest digest() const { return whole_.digest(); }
  [[nodiscard]] std::optional<Digest> digest_at_mark() const { return at_mark_; }
  /// Of the first `length` bytes, a whole number of blocks.
  [[nodiscard]] Digest digest_of_start(std::uint64_t length) const {
    return starts_.at(length / kBlockSize - 1);
  }

  /// Of the block that the last byte lies in, as far as it goes.
  [[nodiscard]] Digest last_block() const {
    return length_ % kBlockSize == 0 ? blocks_.back() : block_ ? block_->digest() : digest();
  }

  /// Empty for a file of one block.
  [[nodiscard]] std::vector<Digest> blocks() const {
    if (length_ <= kBlockSize) return {};
    std::vector<Digest> all = blocks_;
    if (length_ % kBlockSize != 0) all.push_back(block_->digest());
    return all;
  }

private:
  std::uint64_t mark_;
  std::optional<Digest> at_mark_;
  Hasher whole_;
  std::optional<Hasher> block_;
  std::uint64_t length_ = 0;
  std::vector<Digest> blocks_;
  std::vector<Digest> starts_;
};

}  // namespace stage
