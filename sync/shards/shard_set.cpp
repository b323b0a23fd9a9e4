#include "sync/shards/shard_set.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/paths.hpp"
#include "base/text.hpp"
#include "sync/packs/tar_index.hpp"
#include "sync/scan/walk.hpp"

namespace stage {
namespace {

using backup::kIndexSuffix;
using backup::kTarSuffix;

class ShardSetReader {
public:
  ShardSetReader(Transport& place, const std::string& folder, Observer& observer,
                 const Cancel& cancel)
      : place_(place), folder_(folder), observer_(observer), cancel_(cancel) {}

  Result<ShardSet> read() && {
    STAGE_ASSIGN(auto listing, list_folder(place_, folder_, cancel_));
    if (listing) set_.listing = std::move(*listing);
    if (!listing && !listing.is(ErrorKind::not_found))
      return listing.error().within("cannot list " + printable(folder_));
    if (find_entry(set_.listing, kShardsUnfinished) != nullptr)
      add_flaw(kShardsUnfinished, "the push that writes these shards has not finished");
    place_.expect_work(set_.listing.size(), 0);
    STAGE_TRY(read_list());
    STAGE_ASSIGN(auto packs, backup::read_packs(place_, folder_, set_.listing, cancel_));
    for (backup::Pack& pack : packs) STAGE_TRY(take(std::move(pack)));
    set_.list ? hold_against(*set_.list) : judge_without_list();
    return std::move(set_);
  }

private:
  void add_flaw(std::string_view name, std::string what) {
    set_.flaws.push_back({Problem::What::failed,
                          std::string(name),
                          {ErrorKind::damaged, std::move(what), "run that push --pack again"}});
  }

  void note_name(ShardId id) {
    std::uint32_t& latest = set_.names_taken[id.number];
    latest = std::max(latest, id.generation);
  }

  Status read_list() {
    const Entry* file = find_entry(set_.listing, kShardList);
    if (file == nullptr) return {};
    const std::string path = join_path(folder_, kShardList);
    auto list = read_shard_list(place_, path, *file, cancel_);
    if (list.is(ErrorKind::damaged)) {
      add_flaw(kShardList, "the list of shards is damaged: " + list.error().message);
      return {};
    }
    if (!list) return ends_the_run(list) ? list.error() : list.error().within(printable(path));
    for (const auto& [id, members] : list->shards) note_name(id);
    for (const auto& [member, id] : list->lost) note_name(id);
    set_.list = std::move(*list);
    return {};
  }

  [[nodiscard]] bool is_listed(std::uint32_t number) const {
    if (!set_.list) return false;
    const auto next = set_.list->shards.lower_bound({number, 0});
    return next != set_.list->shards.end() && next->first.number == number;
  }

  /// Fails if the tar cannot be read, or nothing says that it is one of this set's.
  Status rebuild_index(Shard& shard) {
    const Error no_index = *shard.pack.bad_index;
    const bool listed = is_listed(shard.id.number);
    if (set_.list && !listed) return no_index.within("it is not in the list of shards");
    STAGE_ASSIGN(const bool whole, backup::index_from_tar(place_, folder_, shard.pack, cancel_));
    if (!whole && !listed) return no_index.within("it is damaged, or was not made by stage");
    shard.cut_short = !whole;
    const bool checked = set_.list && set_.list->shards.contains(shard.id);
    if (checked) take_digests(set_.list->shards.at(shard.id), shard.pack.members);
    observer_.on_note(fmt::format("{}: {}, so the tar itself was read{}", printable(shard.tar.name),
                                  no_index.message,
                                  checked ? "" : ", and damage to its members would not show"));
    return {};
  }

  /// The tar shows what its members hold, and the list what they should.
  static void take_digests(const ListedMembers& rows, std::vector<backup::Member>& members) {
    const std::map<std::string_view, Digest> digests(rows.begin(), rows.end());
    for (backup::Member& member : members) {
      if (const auto found = digests.find(member.path); found != digests.end())
        member.digest = found->second;
    }
  }

  Status take(backup::Pack pack) {
    const auto id = ShardId::parse(pack.name);
    if (!id) return {};
    note_name(*id);
    const Entry& tar = *find_entry(set_.listing, pack.name + std::string(kTarSuffix));
    Shard shard{*id, std::move(pack), join_path(folder_, tar.name), tar};
    Status usable = shard.pack.bad_index ? rebuild_index(shard) : Status{};
    if (ends_the_run(usable)) return usable;
    if (!usable) {
      set_.strangers.push_back({Problem::What::failed, tar.name,
                                usable.error().with_hint("extract it with tar, or move it away")});
      return {};
    }
    const auto [rival, is_first] = set_.shards.try_emplace(id->number);
    if (is_first || rival->second.id < *id) std::swap(rival->second, shard);
    if (!is_first) set_.superseded.push_back(std::move(shard));
    return {};
  }

  void hold_against(const ShardList& list) {
    set_.lost = list.lost;
    for (const auto& [id, members] : list.shards) {
      const auto found = set_.shards.find(id.number);
      const bool missing = found == set_.shards.end() || found->second.id < id;
      if (missing) add_flaw(id.name() += kTarSuffix, "this shard is missing");
      // An index that was rebuilt from a cut tar has fewer members than the list.
      if (!missing &&
          (found->second.id > id || found->second.pack.members.size() >= members.size()))
        continue;
      for (const auto& [path, digest] : members) set_.lost.emplace(path, id);
    }
    for (const auto& [number, shard] : set_.shards) {
      // An unfinished push is reason enough for this, and has been named.
      if (!list.shards.contains(shard.id) && set_.flaws.empty())
        add_flaw(shard.tar.name, "this shard is not in the list of shards");
      if (set_.lost.empty()) continue;
      for (const backup::Member& member : shard.pack.members) set_.lost.erase(member.path);
    }
  }

  void judge_without_list() {
    int newest_version = 0;
    for (const auto& [number, shard] : set_.shards)
      newest_version = std::max(newest_version, shard.pack.index_version);
    if (!set_.shards.empty() && newest_version != 1 && set_.flaws.empty())
      add_flaw(kShardList, "the list of shards is missing, so some may be too");
    for (const std::string& index : backup::orphaned_indexes(set_.listing)) {
      const auto id = ShardId::parse(index.substr(0, index.size() - kIndexSuffix.size()));
      if (id && !set_.shards.contains(id->number) && set_.flaws.empty())
        add_flaw(index, "its shard is missing");
    }
  }

  Transport& place_;
  const std::string& folder_;
  Observer& observer_;
  const Cancel& cancel_;
  ShardSet set_;
};

}  // namespace

std::vector<Problem> ShardSet::problems() const {
  std::vector<Problem> all = flaws;
  all.insert(all.end(), strangers.begin(), strangers.end());
  for (const auto& [path, shard] : lost)
    all.push_back({Problem::What::failed, path, lost_with(shard)});
  return all;
}

bool ShardSet::has_unexplained_gap() const {
  return !list && !shards.empty() && shards.rbegin()->first > shards.size();
}

ByName<backup::ArchivedItem> ShardSet::items() const {
  ByName<backup::ArchivedItem> items;
  for (const auto& [number, shard] : shards) {
    for (const backup::Member& member : shard.pack.members) {
      items.insert_or_assign(items.end(), member.path,
                             backup::ArchivedItem{member, {shard.location_of(member)}});
    }
  }
  return items;
}

Result<ShardSet> read_shards(Transport& place, const std::string& folder, Observer& observer,
                             const Cancel& cancel) {
  return ShardSetReader(place, folder, observer, cancel).read();
}

Error lost_with(ShardId shard) {
  if (shard.number == 0) return {ErrorKind::damaged, "it was in a shard that is missing"};
  return {ErrorKind::damaged,
          fmt::format("it was in {}{}, which is missing or damaged", shard.name(), kTarSuffix)};
}

}  // namespace stage
