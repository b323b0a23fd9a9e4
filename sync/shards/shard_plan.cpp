#include "sync/shards/shard_plan.hpp"

#include "base/paths.hpp"
#include "base/text.hpp"
#include "sync/backup/plain_files.hpp"
#include "sync/copy/fingerprints.hpp"
#include "sync/plan/run.hpp"
#include "sync/safety/deletion_guard.hpp"

namespace stage::backup {
namespace {

constexpr std::uint64_t kMemberOverhead = 768;

Effect member_effect(const std::string& path, const Entry& entry, Effect::What what) {
  const bool is_folder = entry.kind == Kind::folder;
  return {is_folder ? Effect::What::mkdir : what, path, Item::from(path, entry).stamp.size,
          is_folder};
}

}  // namespace

Status ShardPlanner::make() {
  STAGE_TRY(survey());
  plan();
  if (options_.rules.deletes() && !options_.force)
    STAGE_TRY(guard_deletions(removals_, source_files_, members_));
  ends_.observer.on_left_alone(unchanged_, extra_);
  return {};
}

Status ShardPlanner::survey() {
  ends_.observer.on_phase(Phase::scanning, 0, 0);
  STAGE_ASSIGN(stored, read_shards(ends_.destination, folder_, ends_.cancel));
  for (const Problem& problem : stored.unreadable)
    ends_.observer.on_note(printable(problem.path) + ": " + problem.cause.message);
  STAGE_ASSIGN(source, scan_tree(ends_.source, mapping_.source.path, *mapping_.source.entry,
                                 options_.filter, ends_.observer, ends_.cancel));
  source.entries.erase("");
  Settling settling;
  std::erase_if(source.entries, [&](const auto& named) {
    if (named.second.kind == Kind::file) settling.note(named.second);
    if (named.second.kind == Kind::special)
      ends_.observer.on_problem(skipped_special(named.first, named.second.target));
    return named.second.kind == Kind::special;
  });
  STAGE_TRY(settling.wait(Steady::now(), ends_.cancel));

  std::vector<std::string> doubtful;
  for (const auto& [number, shard] : stored.shards) {
    for (const Member& member : shard.pack.members) {
      const Entry* now = find_named(source.entries, member.path);
      if (now == nullptr || now->kind != Kind::file || now->stamp.size != member.stamp.size)
        continue;
      if (options_.rules.checksum || !member.has_stamp_of(*now, ends_.source.capabilities()))
        doubtful.push_back(member.path);
    }
  }
  STAGE_ASSIGN(digests_, hash_files(ends_.source, mapping_.source.path, source, doubtful,
                                    options_.filter.follow_links, ends_));
  return options_.rules.checksum ? find_damage() : Status{};
}

Location ShardPlanner::location_of(const Pack& pack, const Member& member) const {
  return {join_path(folder_, pack.name) += kTarSuffix, member.offset};
}

Status ShardPlanner::find_damage() {
  Archive archive(ends_.destination, folder_);
  std::vector<const Member*> members;
  std::vector<FingerprintRequest> requests;
  for (const auto& [number, shard] : stored.shards) {
    for (const Member& member : shard.pack.members) {
      if (!digests_.contains(member.path)) continue;
      members.push_back(&member);
      requests.push_back(
          {archive.add_copy(member, location_of(shard.pack, member)), Archive::entry_for(member)});
    }
  }
  STAGE_ASSIGN(const auto answers,
               take_fingerprints(archive, requests, ends_.observer, ends_.throttle, ends_.cancel));
  for (std::size_t i = 0; i < members.size(); ++i) {
    if (!answers[i]) damaged_.insert(members[i]);
  }
  return {};
}

/// A time or mode alone is not worth a gigabyte, unless the shard is rewritten anyway.
bool ShardPlanner::is_current(const Pack& pack, const Member& member, const Entry& now) const {
  if (member.kind != now.kind || !pack.reaches(member) || damaged_.contains(&member)) return false;
  if (!member.is_file()) return member.kind == Kind::folder || member.target == now.target;
  const Digest* digest = find_named(digests_, member.path);
  return member.mode == now.mode &&
         (digest != nullptr ? *digest == member.digest
                            : member.has_stamp_of(now, ends_.source.capabilities()));
}

void ShardPlanner::plan_member(const Shard& shard, const Member& member, ShardPlan& plan) {
  const bool is_folder = member.kind == Kind::folder;
  members_ += is_folder ? 0 : 1;
  if (const Entry* now = find_named(source.entries, member.path)) {
    plan.from_source.push_back(member.path);
    if (is_current(shard.pack, member, *now)) {
      unchanged_ += is_folder ? 0 : 1;
    } else {
      plan.effects.emplace(member.path, member_effect(member.path, *now, Effect::What::replace));
    }
  } else if (options_.rules.deletes() && source.confirms_absent(member.path, is_folder)) {
    removals_ += is_folder ? 0 : 1;
    plan.effects.emplace(member.path,
                         Effect{Effect::What::remove, member.path, member.stamp.size, is_folder});
  } else {
    plan.carried.push_back(&member);
    extra_ += is_folder ? 0 : 1;
  }
}

void ShardPlanner::plan() {
  std::set<std::string_view> placed;
  for (const auto& [number, shard] : stored.shards) {
    ShardPlan plan{number, &shard};
    for (const Member& member : shard.pack.members) {
      placed.insert(member.path);
      plan_member(shard, member, plan);
    }
    if (!plan.effects.empty()) shards.push_back(std::move(plan));
  }
  std::uint32_t number = stored.highest_number;
  std::uint64_t size = shard_size_;
  for (const auto& [path, entry] : source.entries) {
    source_files_ += entry.kind == Kind::folder ? 0 : 1;
    if (placed.contains(path)) continue;
    if (size >= shard_size_) {
      shards.push_back({++number});
      size = 0;
    }
    size += Item::from(path, entry).stamp.size + kMemberOverhead;
    shards.back().from_source.push_back(path);
    shards.back().effects.emplace(path, member_effect(path, entry, Effect::What::create));
  }
}

Demand ShardPlanner::demand() const {
  Demand demand;
  for (const ShardPlan& shard : shards) {
    if (shard.old != nullptr) continue;
    demand.files += 2;
    for (const auto& [path, effect] : shard.effects) demand.bytes += effect.size + kMemberOverhead;
  }
  return demand;
}

}  // namespace stage::backup
