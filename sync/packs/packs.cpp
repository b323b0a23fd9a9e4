#include "sync/packs/packs.hpp"

#include <fmt/compile.h>
#include <fmt/format.h>

#include "base/paths.hpp"
#include "base/text.hpp"
#include "sync/copy/temporary_names.hpp"
#include "sync/copy/whole_files.hpp"
#include "sync/packs/stored_tables.hpp"

namespace stage::backup {
namespace {

constexpr std::string_view kIndexKind = "stage-pack";

std::string with_suffix(std::string_view name, std::string_view from, std::string_view to) {
  return std::string(name.substr(0, name.size() - from.size())) += to;
}

}  // namespace

WriteTarget FileStyle::target(const std::string& path) const {
  return {.path = path,
          .temporary = temporary_beside(path, writer),
          .mode = mode,
          .mtime = wall_clock(),
          .durable = true};
}

Result<std::deque<Pack>> read_packs(Transport& place, const std::string& folder,
                                    const Listing& listing, const Cancel& cancel) {
  std::deque<Pack> packs;
  std::vector<TableFile> indexes;
  std::vector<Pack*> indexed;
  for (const Entry& tar : listing) {
    if (tar.kind != Kind::file || !tar.name.ends_with(kTarSuffix)) continue;
    Pack& pack = packs.emplace_back(Pack{with_suffix(tar.name, kTarSuffix, ""), tar.stamp.size});
    pack.mode = tar.mode;
    pack.altered = tar.altered;
    const Entry* index = find_entry(listing, pack.name + std::string(kIndexSuffix));
    if (index == nullptr) {
      pack.bad_index = Error{ErrorKind::not_found, "its index is missing"};
      continue;
    }
    const auto take_row = [&pack](const Row& row) {
      const bool is_marked = row.size() == kItemFields + 2;
      auto item = is_marked || row.size() == kItemFields + 1 ? parse_item(row) : std::nullopt;
      const auto offset = item ? parse_integer<std::uint64_t>(row[kItemFields]) : std::nullopt;
      if (item && is_marked) item->wholeness = parse_wholeness(row.back());
      if (item && offset) pack.members.push_back({std::move(*item), *offset});
      return item && offset;
    };
    indexes.push_back({join_path(folder, index->name), *index, take_row});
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
    indexed[i]->bad_index = outcome.error().within("its index cannot be read");
  }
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

Status write_index(Transport& place, const std::string& stem, const std::vector<Member>& members,
                   const FileStyle& style, const Cancel& cancel) {
  const auto add_rows = [&](TableWriter& table) {
    for (const Member& member : members) {
      std::string row = fmt::format(FMT_COMPILE("{}\t{}"), format_item(member), member.offset);
      if (style.index_version == kMarkedIndexVersion) (row += '\t') += word_for(member.wholeness);
      table.add(row);
    }
  };
  STAGE_ASSIGN(const std::string bytes, table_bytes({kIndexKind, style.index_version}, add_rows));
  STAGE_TRY(write_whole(place, style.target(stem + std::string(kIndexSuffix)), bytes, cancel));
  return {};
}

}  // namespace stage::backup
