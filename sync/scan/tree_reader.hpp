#pragma once

#include "sync/scan/tree.hpp"

namespace stage {

/// Answers for paths that are asked about in the tree's order.
class TreeReader {
public:
  explicit TreeReader(const Tree& tree) : tree_(tree), found_(tree.found.read()) {}

  /// The first that has not been passed. Null at the end.
  const std::string* next_path() {
    return found_.front() == nullptr ? nullptr : &found_.front()->path;
  }
  /// Moves on to `path`, and past it. Empty if the scan did not find it.
  std::optional<Found> find(std::string_view path);
  /// The same, but also empty if it was not examined.
  std::optional<Entry> entry_at(std::string_view path);
  /// For the path that was last asked about: whether the scan would have found it, and did not.
  [[nodiscard]] bool confirms_absent(std::string_view path, bool is_folder) const;

private:
  struct Level {
    std::string path;
    std::optional<Scope> scope;
    bool examined = true;
  };

  void leave_all_but_those_above(std::string_view path);
  void enter(const Found& found);

  const Tree& tree_;
  Cursor<Found> found_;
  /// The folders that hold the present path, and anything there that was not examined.
  std::vector<Level> levels_;
  bool was_found_ = false;
};

/// Of those that are not null, the first in the order of a tree.
std::optional<std::string> first_path(std::initializer_list<const std::string*> paths);

}  // namespace stage
