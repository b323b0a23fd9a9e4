#include "sync/shards/shards.hpp"

#include <fmt/format.h>

#include "base/paths.hpp"
#include "base/text.hpp"
#include "sync/scan/walk.hpp"

namespace stage::backup {
namespace {

std::optional<Shard> parse_shard_name(std::string_view name) {
  constexpr std::string_view kPrefix = "shard-";
  if (!name.starts_with(kPrefix)) return std::nullopt;
  const auto parts = split(name.substr(kPrefix.size()), '.');
  const auto number = parse_integer<std::uint32_t>(parts[0]);
  const auto generation = parts.size() == 1 ? 1 : parse_integer<std::uint32_t>(parts[1]);
  if (!number || !generation || shard_name(*number, *generation) != name) return std::nullopt;
  return Shard{*number, *generation};
}

}  // namespace

std::string shard_name(std::uint32_t number, std::uint32_t generation) {
  return generation == 1 ? fmt::format("shard-{:06}", number)
                         : fmt::format("shard-{:06}.{}", number, generation);
}

Result<ShardSet> read_shards(Transport& place, const std::string& folder, const Cancel& cancel) {
  ShardSet set;
  STAGE_ASSIGN(auto listing, list_folder(place, folder, cancel));
  if (listing) set.listing = std::move(*listing);
  if (!listing && !listing.is(ErrorKind::not_found))
    return listing.error().within("cannot list " + printable(folder));
  place.expect_work(set.listing.size(), 0);
  STAGE_ASSIGN(std::deque<Pack> packs, read_packs(place, folder, set.listing, cancel));
  for (Pack& pack : packs) {
    auto shard = parse_shard_name(pack.name);
    if (!shard) continue;
    set.highest_number = std::max(set.highest_number, shard->number);
    if (pack.bad_index) {
      set.unreadable.push_back(
          {Problem::What::failed,
           pack.name + std::string(kTarSuffix),
           {ErrorKind::damaged, pack.bad_index->message,
            "push again to pack its files anew and then remove it, or extract it with tar"}});
      continue;
    }
    shard->pack = std::move(pack);
    const auto [rival, is_first] = set.shards.try_emplace(shard->number);
    if (is_first || rival->second.generation < shard->generation) std::swap(rival->second, *shard);
    if (!is_first) set.superseded.push_back(shard->pack.name);
  }
  for (const std::string& index : orphaned_indexes(set.listing)) {
    const auto lost = parse_shard_name(index.substr(0, index.size() - kIndexSuffix.size()));
    if (lost && !set.shards.contains(lost->number)) {
      set.unreadable.push_back({Problem::What::failed,
                                index,
                                {ErrorKind::damaged, "its shard is missing", "push again"}});
    }
  }
  return set;
}

ByName<ArchivedItem> shard_items(const ShardSet& set, const std::string& folder,
                                 Observer& observer) {
  ByName<ArchivedItem> items;
  for (const auto& [number, shard] : set.shards) {
    const std::string tar = join_path(folder, shard.pack.name) += kTarSuffix;
    for (const Member& member : shard.pack.members)
      items.insert_or_assign(member.path, ArchivedItem{member, {{tar, member.offset}}});
  }
  for (const auto& [path, archived] : items) {
    const ArchivedItem* parent = find_named(items, parent_of(path));
    if (parent == nullptr || parent->item.kind == Kind::folder) continue;
    observer.on_problem(
        {Problem::What::skipped,
         path,
         {ErrorKind::failed, printable(parent->item.path) + " is no longer a folder",
          "it is still in " + printable(archived.locations[0].path)}});
  }
  return items;
}

}  // namespace stage::backup
