#pragma once

#include <vector>

#include "base/hash_set.hpp"
#include "base/result.hpp"
#include "base/sum_line.hpp"
#include "sync/state/record.hpp"

namespace stage {

/// A list of checksums, as a provider or an archive gives it.
struct SumList {
  std::string name;  ///< Its file's, without the folder.
  std::vector<SumLine> lines;

  /// Fails as `usage`, naming the line.
  static Result<SumList> parse(std::string_view text, std::string name);
  /// Whether it is at fault if it lacks this file. BagIt's lists each cover a part of a bag.
  [[nodiscard]] bool should_have(std::string_view path) const;
};

/// The files that a list is held against.
struct FilesAtHand {
  std::string folder;  ///< The name of the one that they lie in.
  /// They were picked from that folder, so the list may have others.
  bool are_picked = false;
  HashSet paths;  ///< Their digests.
};

struct ExpectedSums {
  ByName<Sum> by_path;
  /// Of the list's lines, those about other folders, or files that were not picked.
  std::size_t elsewhere = 0;
};

/// A list may have been made further up, on Windows, or with blanks after its names. Each of its
/// paths is taken as it is written if there is such a file, and otherwise as it was likely meant.
Result<ExpectedSums> match_paths(const SumList& list, FilesAtHand& files);

}  // namespace stage
