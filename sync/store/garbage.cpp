#include "sync/store/garbage.hpp"

#include <algorithm>

#include "sync/packs/tar_writing.hpp"
#include "sync/store/locate.hpp"

namespace stage::backup {
namespace {

std::uint64_t room_in_a_tar(const Item& member) {
  constexpr std::size_t kLongestShortName = 100;
  const auto blocks_for = [](std::uint64_t bytes) {
    return 1 + (bytes + kTarBlock - 1) / kTarBlock;
  };
  const std::size_t name = member.path.size();
  return kTarBlock *
         (blocks_for(member.stamp.size) + (name > kLongestShortName ? blocks_for(name + 1) : 0));
}

bool is_soundly_packed(const Store& store, const Version& version) {
  return std::ranges::any_of(locate(store, version, std::nullopt), [](const StoredCopy& copy) {
    return copy.in == Stored::In::pack && copy.state == StoredCopy::State::there;
  });
}

void add_unneeded(const std::map<PackId, StoredPack>& packs, Garbage& garbage) {
  for (const auto& [id, pack] : packs) {
    if (garbage.needed_of_packs.contains(id)) continue;
    for (const auto& [path, file] : pack.files()) garbage.paths.add(path);
    garbage.bytes += pack.size();
  }
}

}  // namespace

Garbage garbage_in(const Store& store) {
  const Inventory& inventory = store.inventory;
  const auto& loose = inventory.versions.all();
  std::vector<bool> is_needed(loose.size());
  auto idle_notes = inventory.damage_notes;
  for (const std::uint32_t serial : store.weak_manifests)
    idle_notes.erase(damage_note_path(store.table(manifest_path(serial, kSpares)), {}));
  Garbage garbage;
  for (const History& history : store.catalog.histories()) {
    const Stored* counted = nullptr;
    for (const Version& version : history) {
      if (!version.has_content()) continue;
      const Digest content = version.body().digest;
      const auto file = std::ranges::lower_bound(loose, content, {}, &LooseVersions::File::digest);
      if (file != loose.end() && file->digest == content && !is_soundly_packed(store, version))
        is_needed[file - loose.begin()] = true;
      if (version.stored.in == Stored::In::pack &&
          (counted == nullptr || *counted != version.stored))
        garbage.needed_of_packs[version.stored.pack] += room_in_a_tar(version);
      counted = &version.stored;
      if (idle_notes.empty()) continue;
      for (const StoredCopy& copy : locate(store, version, content))
        idle_notes.erase(copy.damage_note(store, version));
    }
  }
  for (std::size_t i = 0; i < loose.size(); ++i) {
    if (is_needed[i]) continue;
    garbage.paths.add(version_path(loose[i].digest));
    garbage.bytes += loose[i].stamp.size;
  }
  add_unneeded(inventory.packs, garbage);
  // The next backup may go on with what a stopped one began.
  if (inventory.unfinished.empty()) add_unneeded(inventory.unfinished_packs, garbage);
  for (const std::string& note : idle_notes) garbage.paths.add(note);
  return garbage;
}

}  // namespace stage::backup
