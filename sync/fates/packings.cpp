#include "sync/fates/packings.hpp"

#include "base/paths.hpp"
#include "sync/packs/packs.hpp"
#include "sync/shards/shard_list.hpp"

namespace stage::backup {
namespace {

Digest key_of_member(std::string_view path, Digest content) {
  return Digest::of(content.hex().append(path));
}

}  // namespace

void Packings::see(const Shift& shift) {
  if (!shift.now || !shift.now->is_file()) return;
  const std::string_view name = name_of(shift.path());
  if (name.starts_with("shard-") && name.ends_with(kTarSuffix)) tars_.insert(shift.path());
  if (name == kShardList && (shift.is_new() || shift.before->stamp != shift.now->stamp))
    lists_.emplace(shift.path(), *shift.now);
}

Status Packings::conclude() {
  for (const auto& [path, version] : lists_) {
    const auto list = read_shard_list(sides_.place, join_path(sides_.root, path),
                                      {.stamp = version.stamp}, sides_.cancel);
    if (ends_the_run(list)) return list.error();
    if (!list) continue;
    const std::string folder(parent_of(path));
    for (const auto& [id, members] : list->shards) {
      if (!tars_.contains(join_path(folder, id.name() += kTarSuffix))) continue;
      for (const auto& [member, content] : members)
        members_[folder].insert(key_of_member(member, content));
    }
  }
  return {};
}

std::optional<std::string> Packings::holder_of(const Version& gone) {
  for (auto& [folder, members] : members_) {
    // The list does not say which folder was packed.
    for (std::size_t start = 0; gone.kind != Kind::folder;) {
      if (members.contains(key_of_member(gone.path.substr(start), gone.digest))) return folder;
      if ((start = gone.path.find('/', start) + 1) == 0) break;
    }
  }
  return std::nullopt;
}

}  // namespace stage::backup
