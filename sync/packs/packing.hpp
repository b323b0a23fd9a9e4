#pragma once

#include "sync/packs/pack_writer.hpp"

namespace stage::backup {

struct PackSource {
  Item item;         ///< As listed.
  std::string from;  ///< Its path in the place that is read.
  std::uint16_t unsettled_ms = 0;
};

struct PackingHooks {
  /// Before each member, with its digest if it is a small file. It must leave a pack open, or
  /// return false to leave the member out.
  std::function<bool(std::size_t index, const Item& item)> admit;
  std::function<void(std::size_t index, const Error& cause)> failed;
  /// If set, it is shown each small file before `admit` is.
  std::function<void(std::size_t index, std::string_view content)> see;
};

/// Adds `sources` to the writer's packs in their order, reading far ahead. A large file streams
/// straight in; if it fails on the way, the open pack is discarded and this fails as `changed`.
Status pack_in_order(Transport& place, const std::vector<PackSource>& sources, bool follow_links,
                     PackWriter& writer, const PackingHooks& hooks, const Endpoints& ends);

}  // namespace stage::backup
