#include "sync/store/new_packs.hpp"

#include "sync/copy/whole_files.hpp"
#include "sync/safety/checks.hpp"

namespace stage::backup {

PackId id_of(const LonePack& pack) { return PackId::of_file(pack.stem).value_or(PackId()); }

Stored take_in(const Store& store, const LonePack& pack) {
  store.place.learn(id_of(pack), std::make_shared<PackShape>(pack.shape));
  return Stored::packed(id_of(pack), pack.member.offset);
}

Status remove_unnamed_packs(const Store& store, const std::vector<std::string>& files,
                            const Cancel& cancel) {
  std::vector<Change> removals;
  for (const std::string& path : files) {
    if (const auto file = Checks::unnamed_pack(store, path))
      removals.push_back(Change::remove(*file));
  }
  return removals.empty() ? Status{} : tidy_up(store.place, std::move(removals), cancel);
}

}  // namespace stage::backup
