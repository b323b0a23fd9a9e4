#include "sync/packs/packs.hpp"

#include <archive.h>
#include <archive_entry.h>
#include <fmt/compile.h>
#include <fmt/format.h>

#include "base/paths.hpp"
#include "base/text.hpp"
#include "sync/copy/whole_files.hpp"

namespace stage::backup {
namespace {

constexpr std::string_view kIndexKind = "stage-pack";
/// Twice what a backup writes.
constexpr std::size_t kLargestTarInMemory = 128 * kMiB;

std::string with_suffix(std::string_view name, std::string_view from, std::string_view to) {
  return std::string(name.substr(0, name.size() - from.size())) += to;
}

}  // namespace

Result<std::deque<Pack>> read_packs(Transport& place, const std::string& folder,
                                    const Listing& listing, const Cancel& cancel) {
  std::deque<Pack> packs;
  std::vector<TableFile> indexes;
  std::vector<Pack*> indexed;
  for (const Entry& tar : listing) {
    if (tar.kind != Kind::file || !tar.name.ends_with(kTarSuffix)) continue;
    Pack& pack = packs.emplace_back(Pack{with_suffix(tar.name, kTarSuffix, ""), tar.stamp.size});
    pack.altered = tar.altered;
    const Entry* index = find_entry(listing, pack.name + std::string(kIndexSuffix));
    if (index == nullptr) {
      pack.bad_index = Error{ErrorKind::not_found, "its index is missing"};
      continue;
    }
    const auto take_row = [&pack](const Row& row) {
      auto item = row.size() == kItemFields + 1 ? parse_item(row) : std::nullopt;
      const auto offset = parse_integer<std::uint64_t>(row.back());
      if (item && offset) pack.members.push_back({std::move(*item), *offset});
      return item && offset;
    };
    indexes.push_back({join_path(folder, index->name), *index, take_row});
    indexed.push_back(&pack);
  }
  STAGE_TRY(read_tables(place, kIndexKind, indexes, cancel));
  for (std::size_t i = 0; i < indexes.size(); ++i) {
    const Status& outcome = indexes[i].outcome;
    if (outcome) continue;
    if (outcome.is(ErrorKind::usage)) return outcome.error().within(printable(indexes[i].path));
    indexed[i]->members.clear();
    indexed[i]->bad_index = outcome.error().within("its index cannot be read");
  }
  return packs;
}

Status index_from_tar(Transport& place, const std::string& folder, Pack& pack,
                      const Cancel& cancel) {
  STAGE_ASSIGN(const std::string tar, read_whole(place, join_path(folder, pack.name) += kTarSuffix,
                                                 kLargestTarInMemory, cancel));
  const std::unique_ptr<archive, decltype(&archive_read_free)> reader(archive_read_new(),
                                                                      archive_read_free);
  archive_read_support_format_tar(reader.get());
  archive_read_open_memory(reader.get(), tar.data(), tar.size());
  for (archive_entry* entry = nullptr;
       archive_read_next_header(reader.get(), &entry) == ARCHIVE_OK;) {
    const char* path = archive_entry_pathname(entry);
    if (path == nullptr || !is_plain_path(path) || archive_entry_filetype(entry) != AE_IFREG)
      continue;
    Member member{
        {path,
         Kind::file,
         static_cast<std::uint16_t>(archive_entry_perm(entry) & 07777),
         {static_cast<std::uint64_t>(archive_entry_size(entry)), {archive_entry_mtime(entry), 0}}},
        static_cast<std::uint64_t>(archive_filter_bytes(reader.get(), 0))};
    if (member.offset > tar.size()) break;
    member.digest = Digest::of(std::string_view(tar).substr(member.offset, member.stamp.size));
    pack.members.push_back(std::move(member));
  }
  return {};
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
                   const WriteTarget& like, const Cancel& cancel) {
  STAGE_ASSIGN(
      const std::string bytes, table_bytes(kIndexKind, [&members](TableWriter& table) {
        for (const Member& member : members)
          table.add(fmt::format(FMT_COMPILE("{}\t{}"), format_item(member), member.offset));
      }));
  WriteTarget target = like;
  target.path = stem + std::string(kIndexSuffix);
  STAGE_TRY(write_whole(place, std::move(target), bytes, cancel));
  return {};
}

}  // namespace stage::backup
