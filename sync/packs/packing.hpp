#pragma once

#include "sync/packs/pack_writer.hpp"

namespace stage::backup {

struct PackSource {
  Item item;         ///< As listed.
  std::string from;  ///< Its path in the place that is read.
  std::uint16_t unsettled_ms = 0;
  std::uint64_t mark = 0;  ///< See PackingHooks::see_start.
  /// It may be put into the pack where it lies. If it changes meanwhile, the pack is `damaged`.
  bool stays_there = false;
};

struct PackingHooks {
  /// Before each member, with its digest if it is a small file. It must leave a pack open, or
  /// return false to leave the member out.
  std::function<bool(std::size_t index, const Item& item)> admit;
  std::function<void(std::size_t index, const Error& cause)> failed;
  /// If set, it is given the digest of each small file up to its mark, before `admit` is called.
  std::function<void(std::size_t index, std::optional<Digest>)> see_start;
};

/// Adds `sources` to the writer's packs in their order, reading far ahead. A large file streams
/// straight in; if it fails on the way, the open pack is discarded and this fails as `changed`.
Status pack_in_order(Transport& place, const std::vector<PackSource>& sources, bool follow_links,
                     PackWriter& writer, const PackingHooks& hooks, const Endpoints& ends);

}  // namespace stage::backup
