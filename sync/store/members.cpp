#include "sync/store/members.hpp"

#include "sync/packs/tar_index.hpp"

namespace stage::backup {

Status for_each_pack(const Store& store, const std::function<bool(PackId)>& wanted,
                     const std::function<Status(PackId, const Pack&)>& visit,
                     const Cancel& cancel) {
  constexpr std::uint64_t kIndexBytesAtOnce = 4 * kMiB;
  const auto& all = store.inventory.packs;
  for (auto next = all.begin(); next != all.end();) {
    Listing files;
    for (std::uint64_t bytes = 0; next != all.end() && bytes < kIndexBytesAtOnce; ++next) {
      const auto& [tar, index] = next->second;
      if (!wanted(next->first)) continue;
      files.push_back(tar);
      if (index) bytes += files.emplace_back(*index).stamp.size;
    }
    sort_listing(files);
    STAGE_ASSIGN(std::deque<Pack> packs, read_packs(store.place, store.at(kPacks), files, cancel));
    for (Pack& pack : packs) {
      if (pack.bad_index) STAGE_TRY(index_from_tar(store.place, store.at(kPacks), pack, cancel));
      STAGE_TRY(visit(PackId::parse(pack.name).value_or(PackId()), pack));
    }
  }
  return {};
}

}  // namespace stage::backup
