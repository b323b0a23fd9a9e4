#include "sync/store/catalog.hpp"

#include "base/paths.hpp"
#include "sync/store/update.hpp"

namespace stage::backup {
namespace {

Cursor<Version> laid_over(Cursor<Version> below, Cursor<Version> above) {
  return Cursor<Version>([below = std::move(below),
                          above = std::move(above)](Version& next) mutable {
    if (below.front() == nullptr && above.front() == nullptr) return false;
    const auto order = above.front() == nullptr   ? std::strong_ordering::less
                       : below.front() == nullptr ? std::strong_ordering::greater
                                                  : compare_keys(*below.front(), *above.front());
    std::swap(next, *(std::is_lt(order) ? below : above).front());
    if (std::is_lteq(order)) below.pop();
    if (std::is_gteq(order)) above.pop();
    return true;
  });
}

}  // namespace

void Catalog::add(Spool<Version> versions, Annals annals) {
  layers.push_back({.annals = std::move(annals), .versions = std::move(versions)});
}

Annals Catalog::annals(std::size_t first) const {
  Annals all;
  for (; first < layers.size(); ++first) all.add(layers[first].annals);
  return all;
}

// The small layers are merged first, so that a row of the large one passes through one merge.
Cursor<Version> Catalog::versions(std::size_t first) const {
  if (first >= layers.size()) return Spool<Version>().read();
  Cursor<Version> merged = layers.back().versions.read();
  for (std::size_t layer = layers.size() - 1; layer > first; --layer)
    merged = laid_over(layers[layer - 1].versions.read(), std::move(merged));
  return merged;
}

Cursor<History> Catalog::histories() const {
  return Cursor<History>([rows = versions()](History& history) mutable {
    std::size_t count = 0;
    for (; rows.front() != nullptr && (count == 0 || rows.front()->path == history[0].path);
         rows.pop()) {
      if (count == history.size()) history.emplace_back();
      std::swap(history[count++], *rows.front());
    }
    history.resize(count);
    complete(history);
    return count > 0;
  });
}

const std::string* next_path(Cursor<History>& histories) {
  return histories.front() == nullptr ? nullptr : &histories.front()->front().path;
}

History take_history(Cursor<History>& histories, std::string_view path) {
  while (histories.front() != nullptr && std::is_lt(compare_paths(*next_path(histories), path)))
    histories.pop();
  if (histories.front() == nullptr || *next_path(histories) != path) return {};
  History history = std::move(*histories.front());
  histories.pop();
  return history;
}

}  // namespace stage::backup
