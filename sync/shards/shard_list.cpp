#include "sync/shards/shard_list.hpp"

#include <fmt/format.h>

#include "base/paths.hpp"
#include "base/text.hpp"
#include "sync/packs/stored_tables.hpp"

namespace stage {
namespace {

constexpr TableFormat kListFormat{"stage-shards", 1};

bool take_list_row(const Row& row, ShardList& list) {
  if (row.size() == 2 && row[0] == "shard") {
    const auto id = ShardId::parse(row[1]);
    // In order, so that the rows that follow belong to the last.
    if (!id || (!list.shards.empty() && *id <= list.shards.rbegin()->first)) return false;
    list.shards[*id];
    return true;
  }
  auto path = row.size() >= 2 ? unescape_field(row[1]) : std::nullopt;
  if (!path || !is_plain_path(*path)) return false;
  if (row.size() == 3 && row[0] == "member" && !list.shards.empty()) {
    const auto digest = Digest::parse(row[2]);
    if (digest) list.shards.rbegin()->second.emplace_back(std::move(*path), *digest);
    return digest.has_value();
  }
  const auto id = row.size() == 3 && row[0] == "lost" ? ShardId::parse(row[2]) : std::nullopt;
  if (id) list.lost.emplace(std::move(*path), *id);
  return id.has_value();
}

}  // namespace

ListedMembers listed(const std::vector<backup::Member>& members) {
  ListedMembers rows;
  rows.reserve(members.size());
  for (const backup::Member& member : members) rows.emplace_back(member.path, member.digest);
  return rows;
}

std::string ShardId::name() const {
  return generation == 1 ? fmt::format("shard-{:06}", number)
                         : fmt::format("shard-{:06}.{}", number, generation);
}

std::optional<ShardId> ShardId::parse(std::string_view name) {
  constexpr std::string_view kStart = "shard-";
  if (!name.starts_with(kStart)) return std::nullopt;
  const auto parts = split(name.substr(kStart.size()), '.');
  const auto number = parse_integer<std::uint32_t>(parts[0]);
  const auto generation = parts.size() == 1 ? 1 : parse_integer<std::uint32_t>(parts[1]);
  if (!number || !generation) return std::nullopt;
  const ShardId id{*number, *generation};
  return id.name() == name ? std::optional(id) : std::nullopt;
}

Result<ShardList> read_shard_list(Transport& place, const std::string& path, const Entry& seen,
                                  const Cancel& cancel) {
  ShardList list;
  std::vector<TableFile> file{
      {path, seen, [&list](const Row& row) { return take_list_row(row, list); }}};
  STAGE_TRY(read_tables(place, kListFormat, file, cancel));
  STAGE_TRY(file[0].outcome);
  return list;
}

Result<std::string> shard_list_bytes(const ShardList& list) {
  return table_bytes(kListFormat, [&list](TableWriter& table) {
    for (const auto& [id, members] : list.shards) {
      table.add("shard\t" + id.name());
      for (const auto& [path, digest] : members)
        table.add(fmt::format("member\t{}\t{}", escape_field(path), digest.hex()));
    }
    for (const auto& [path, id] : list.lost)
      table.add(fmt::format("lost\t{}\t{}", escape_field(path), id.name()));
  });
}

}  // namespace stage
