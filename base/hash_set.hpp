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
    sort();
    return std::ranges::binary_search(hashes_, member.low);
  }
  /// Those that were inserted more than once.
  HashSet repeated() {
    sort();
    HashSet twice;
    for (std::size_t i = 1; i < hashes_.size(); ++i) {
      if (hashes_[i] == hashes_[i - 1]) twice.hashes_.push_back(hashes_[i]);
    }
    return twice;
  }

private:
  void sort() {
    if (!std::exchange(is_sorted_, true)) std::ranges::sort(hashes_);
  }

  std::deque<std::uint64_t> hashes_;
  bool is_sorted_ = true;
};

}  // namespace stage
