#include "sync/packs/packs.hpp"

#include <fmt/compile.h>
#include <fmt/format.h>

#include "base/paths.hpp"
#include "base/temporary_names.hpp"
#include "base/text.hpp"
#include "sync/copy/whole_files.hpp"
#include "sync/packs/stored_tables.hpp"

namespace stage::backup {
namespace {

constexpr std::string_view kIndexKind = "stage-pack";

std::string with_suffix(std::string_view name, std::string_view from, std::string_view to) {
  return std::string(name.substr(0, name.size() - from.size())) += to;
}

bool take_index_row(const Row& row, Pack& pack) {
  if (row[0] == "tied") return pack.is_tied = true;
  if (row[0] == "pack") {
    auto shape = PackShape::parse(std::span(row).subspan(1));
    if (shape) pack.shape = std::make_shared<PackShape>(std::move(*shape));
    return shape.has_value();
  }
  const bool is_marked = row.size() == kItemFields + 2;
  auto item = is_marked || row.size() == kItemFields + 1 ? parse_item(row) : std::nullopt;
  const auto offset = item ? parse_integer<std::uint64_t>(row[kItemFields]) : std::nullopt;
  if (item && is_marked) item->wholeness = parse_wholeness(row.back());
  if (item && offset) pack.members.push_back({std::move(*item), *offset});
  return item && offset;
}

}  // namespace

WriteTarget FileStyle::target(const std::string& path) const {
  return {.path = path,
          .temporary = temporary_beside(path, writer),
          .mode = mode,
          .mtime = wall_clock(),
          .durable = true};
}

Pack Pack::listed(const Entry& tar, std::optional<Entry> index) {
  return {.name = tar.name.substr(0, tar.name.rfind(kTarSuffix)),
          .size = tar.stamp.size,
          .mode = tar.mode,
          .altered = tar.altered,
          .tar_name = tar.name,
          .index = std::move(index)};
}

Status read_indexes(Transport& place, const std::string& folder, std::deque<Pack>& packs,
                    const Cancel& cancel) {
  std::vector<TableFile> indexes;
  std::vector<Pack*> indexed;
  for (Pack& pack : packs) {
    if (!pack.index) {
      pack.bad_index = Error{ErrorKind::not_found, "its index is missing"};
      continue;
    }
    indexes.push_back({join_path(folder, pack.index->name), *pack.index,
                       [&pack](const Row& row) { return take_index_row(row, pack); }});
    indexed.push_back(&pack);
  }
  STAGE_TRY(read_tables(place, {kIndexKind, kMarkedIndexVersion}, indexes, cancel));
  for (std::size_t i = 0; i < indexes.size(); ++i) {
    const Status& outcome = indexes[i].outcome;
    if (outcome) {
      indexed[i]->index_version = indexes[i].version;
      continue;
    }
    if (outcome.is(ErrorKind::usage)) return outcome.error().within(printable(indexes[i].path));
    indexed[i]->members.clear();
    indexed[i]->shape.reset();
    indexed[i]->bad_index = outcome.error().within("its index cannot be read");
  }
  return {};
}

Result<std::deque<Pack>> read_packs(Transport& place, const std::string& folder,
                                    const Listing& listing, const Cancel& cancel) {
  std::deque<Pack> packs;
  for (const Entry& tar : listing) {
    if (tar.kind != Kind::file || !tar.name.ends_with(kTarSuffix)) continue;
    const Entry* index = find_entry(listing, with_suffix(tar.name, kTarSuffix, kIndexSuffix));
    packs.push_back(Pack::listed(tar, index == nullptr ? std::nullopt : std::optional(*index)));
  }
  STAGE_TRY(read_indexes(place, folder, packs, cancel));
  return packs;
}

std::vector<std::string> orphaned_indexes(const Listing& listing) {
  std::vector<std::string> names;
  for (const Entry& entry : listing) {
    if (entry.name.ends_with(kIndexSuffix) &&
        find_entry(listing, with_suffix(entry.name, kIndexSuffix, kTarSuffix)) == nullptr) {
      names.push_back(entry.name);
    }
  }
  return names;
}

Result<std::string> index_bytes(const Pack& pack, int version) {
  return table_bytes({kIndexKind, version}, [&](TableWriter& table) {
    for (const Member& member : pack.members) {
      std::string row = fmt::format(FMT_COMPILE("{}\t{}"), format_item(member), member.offset);
      if (version == kMarkedIndexVersion) (row += '\t') += word_for(member.wholeness);
      table.add(row);
    }
    if (pack.shape) table.add("pack\t" + pack.shape->fields());
    if (pack.is_tied) table.add("tied");
  });
}

Status write_index(Transport& place, const std::string& stem, const Pack& pack,
                   const FileStyle& style, const Cancel& cancel) {
  STAGE_ASSIGN(const std::string bytes, index_bytes(pack, style.index_version));
  STAGE_TRY(write_whole(place, style.target(stem + style.form.index_suffix()), bytes, cancel));
  return {};
}

}  // namespace stage::backup
