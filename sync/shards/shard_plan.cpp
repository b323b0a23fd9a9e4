#include "sync/shards/shard_plan.hpp"

#include <algorithm>
#include <unordered_map>

namespace stage {
namespace {

/// A tar header, and on average half a block of padding.
constexpr std::uint64_t kMemberOverhead = 768;

struct Placed {
  const backup::Member* member;
  const Shard* shard;
};

std::unordered_map<std::string_view, Placed> members_by_path(const ShardSet& set) {
  std::unordered_map<std::string_view, Placed> members;
  for (const auto& [number, shard] : set.shards) {
    for (const backup::Member& member : shard.pack.members)
      members.insert_or_assign(member.path, Placed{&member, &shard});
  }
  return members;
}

std::uint64_t room_for(const Step& step) {
  return (step.source_is(Kind::file) ? step.source->stamp.size : 0) + kMemberOverhead;
}

void add_new_shards(std::vector<Step*> steps, std::uint32_t& number, std::uint64_t shard_size,
                    std::vector<ShardPlan>& shards) {
  std::ranges::sort(steps, {}, &Step::path);
  std::uint64_t size = shard_size;
  for (Step* step : steps) {
    if (size >= shard_size) {
      shards.push_back({{++number}});
      size = 0;
    }
    size += room_for(*step);
    shards.back().slots.push_back({step});
  }
}

}  // namespace

bool Slot::comes_from_source() const {
  return step != nullptr && !shadowed &&
         (step->writes() || step->is(Verdict::in_step) || step->is(Verdict::fix_metadata));
}

bool Slot::changes() const {
  return is_removed() || (comes_from_source() && (old == nullptr || !step->is(Verdict::in_step)));
}

std::uint16_t widest_mode_for(const Step& step) {
  std::uint16_t mode = step.source_is(Kind::file) ? step.mode : 0777;
  // Links and folders are only names, which the index shows anyway. They go with their neighbours.
  for (const Step* above = step.parent; above != nullptr; above = above->parent)
    mode = seen_through(above->parent == nullptr ? above->source->mode : above->mode, mode);
  return widest_mode_around(mode);
}

void add_index_facts(Run& run, const ShardSet& set) {
  const auto members = members_by_path(set);
  for (Step& step : run.plan.steps) {
    const auto found = members.find(step.path);
    if (step.is_dropped() || step.parent == nullptr) continue;
    // A member keeps its own mode. What a project adds, it adds to the tar.
    if (step.source) step.mode = step.source->mode;
    if (step.destination_is(Kind::file) && found != members.end()) {
      const auto& [member, shard] = found->second;
      step.comparison.destination = member->digest;
      if (step.source && member->has_stamp_of(*step.source, run.rules.source))
        step.comparison.source = member->digest;
      step.findings.destination_damaged = !shard->pack.reaches(*member);
    }
    if (step.destination) step.decide(run.rules);
  }
}

std::vector<ShardPlan> plan_shards(Run& run, const ShardSet& set, bool in_project) {
  const auto members = members_by_path(set);
  std::unordered_map<std::string_view, Step*> steps;
  std::map<std::uint16_t, std::vector<Step*>, std::greater<>> fresh_by_mode;
  for (Step& step : run.plan.steps) {
    if (step.destination && members.contains(step.path)) {
      steps.emplace(step.path, &step);
    } else if (step.parent != nullptr && Slot{&step}.comes_from_source()) {
      fresh_by_mode[in_project ? widest_mode_for(step) : 0].push_back(&step);
    }
  }
  std::vector<ShardPlan> shards;
  for (const auto& [number, shard] : set.shards) {
    ShardPlan plan{{number, set.names_taken.at(number) + 1}, &shard};
    for (const backup::Member& member : shard.pack.members) {
      const auto step = steps.find(member.path);
      plan.slots.push_back({.step = step == steps.end() ? nullptr : step->second,
                            .old = &member,
                            .shadowed = members.at(member.path).member != &member});
    }
    if (std::ranges::any_of(plan.slots, &Slot::changes)) shards.push_back(std::move(plan));
  }
  std::uint32_t last = set.names_taken.empty() ? 0 : set.names_taken.rbegin()->first;
  for (auto& [mode, fresh] : fresh_by_mode)
    add_new_shards(std::move(fresh), last, run.options.shard_size, shards);
  return shards;
}

Demand demand_of(const std::vector<ShardPlan>& shards) {
  Demand demand;
  for (const ShardPlan& shard : shards) {
    if (shard.old != nullptr) continue;
    demand.files += 2;
    std::uint64_t size = 0;
    for (const Slot& slot : shard.slots) size += room_for(*slot.step);
    demand.bytes += size;
    demand.largest = std::max(demand.largest, size);
  }
  return demand;
}

}  // namespace stage
