#pragma once

#include "sync/store/manifest.hpp"

namespace stage::backup {

/// All that a backup knows: its manifests, each laid over those before.
class Catalog {
public:
  /// Those that have not been written come last.
  std::vector<Manifest> layers;

  void add(Spool<Version> versions, Annals annals = {});
  [[nodiscard]] bool has_unwritten() const { return !layers.empty() && layers.back().serial == 0; }

  /// Of the layers from `first` on.
  [[nodiscard]] Annals annals(std::size_t first = 0) const;
  [[nodiscard]] Cursor<Version> versions(std::size_t first = 0) const;
  /// In the order of a tree.
  [[nodiscard]] Cursor<History> histories() const;
};

/// For first_path().
const std::string* next_path(Cursor<History>& histories);
/// Moves on to `path`, and past it. Empty if it has none.
History take_history(Cursor<History>& histories, std::string_view path);

}  // namespace stage::backup
