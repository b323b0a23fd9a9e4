#pragma once

#include <algorithm>
#include <deque>
#include <utility>

#include "base/digest.hpp"

namespace stage {

/// A set in eight bytes for each member. It may, very rarely, claim one that it lacks.
class HashSet {
public:
  void insert(Digest member) {
    hashes_.push_back(member.low);
    is_sorted_ = false;
  }
  [[nodiscard]] bool empty() const { return hashes_.empty(); }
  /// Quick, once all have been inserted.
  bool contains(Digest member) {
    if (!std::exchange(is_sorted_, true)) std::ranges::sort(hashes_);
    return std::ranges::binary_search(hashes_, member.low);
  }

private:
  std::deque<std::uint64_t> hashes_;
  bool is_sorted_ = true;
};

}  // namespace stage
