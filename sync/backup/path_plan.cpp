#include "sync/backup/path_plan.hpp"

#include "sync/plan/modes.hpp"
#include "sync/store/locate.hpp"

namespace stage::backup {
namespace {

/// One that lies there stays there, as someone may be reading it from the backup's folder.
bool needs_its_name(const PathFacts& facts, const PlanRules& rules) {
  return expected_under_its_name(facts.history) ||
         (!rules.options.plain.empty() && rules.options.plain.covers(facts.path, false));
}

/// Where the backup has the file's content already, if in a place that will do.
std::optional<Stored> find_content(const PathFacts& facts, const Item& item,
                                   const PlanRules& rules) {
  if (facts.copy && facts.copy_digest == item.digest) return Stored::under_its_name(*facts.copy);
  if (facts.is_hidden || (item.is_cut() && outranks_cut(facts.history, facts.copy_digest))) {
    if (is_in_versions(rules.store, item.digest, item.stamp.size))
      return Stored{Stored::In::versions};
    if (!facts.is_hidden) return std::nullopt;
  } else if (needs_its_name(facts, rules)) {
    return std::nullopt;
  }
  for (auto old = facts.history.rbegin(); old != facts.history.rend(); ++old) {
    if (old->digest == item.digest && old->stored.in == Stored::In::pack &&
        is_stored(rules.store, *old, std::nullopt))
      return old->stored;
  }
  return facts.packed;
}

PathPlan::Copy fate_of_copy(const PathFacts& facts, bool is_current) {
  if (!facts.copy) return PathPlan::Copy::stays;
  const bool is_folder = facts.copy_is(Kind::folder);
  const bool name_is_needed = facts.source && !facts.source_is(Kind::special);
  const bool fits = is_folder ? facts.source_is(Kind::folder) : is_current;
  if (name_is_needed ? fits : !facts.is_below_a_file) return PathPlan::Copy::stays;
  if (is_folder) return PathPlan::Copy::remove_folder;
  const auto is_it = [&facts](const Version& old) {
    return old.is_file() && old.digest == facts.copy_digest;
  };
  return std::ranges::any_of(facts.history, is_it) ? PathPlan::Copy::to_versions
                                                   : PathPlan::Copy::aside;
}

}  // namespace

bool PathFacts::vanishes() const {
  const Version* live = live_version(history);
  return live != nullptr && (is_absent || (source && source->kind != live->kind));
}

bool outranks_cut(const History& history, std::optional<Digest> content) {
  return std::ranges::any_of(history, [&content](const Version& version) {
    return version.digest == content && version.outranks_cut();
  });
}

bool is_known_by_stamp(const PathFacts& facts, const PlanRules& rules) {
  return !rules.options.checksum && facts.source && !facts.history.empty() &&
         facts.history.back().has_stamp_of(*facts.source, rules.source);
}

PathPlan plan_path(const PathFacts& facts, const PlanRules& rules) {
  PathPlan plan;
  if (facts.vanishes()) {
    // Its going changed its folder, by a clock that may be better than ours.
    const std::int64_t time = std::max(rules.moment.time, facts.folder_time);
    plan.gone = vanished(facts.history.back(), {rules.moment.snapshot, time});
  }
  std::optional<Stored> stored;
  if (facts.source && !facts.source_is(Kind::special)) {
    Item item = Item::from(facts.path, *facts.source);
    if (!item.is_file()) {
      stored.emplace();
    } else if (is_known_by_stamp(facts, rules)) {
      item.digest = facts.history.back().digest;
      // What another machine saw more exactly is worth keeping.
      if (!item.stamp.refines(facts.history.back().stamp)) item.stamp = facts.history.back().stamp;
      item.wholeness = facts.history.back().wholeness;
      stored = find_content(facts, item, rules);
    } else if (facts.source_digest) {
      item.digest = *facts.source_digest;
      item.wholeness = wholeness_after(facts.history, item.stamp.size, facts.source_wholeness);
      stored = find_content(facts, item, rules);
    }
    if (stored) {
      plan.update =
          plan.gone ? record(with_rows(facts.history, {*plan.gone}), item, *stored, rules.moment)
                    : record(facts.history, item, *stored, rules.moment);
    } else {
      const bool is_packable = item.stamp.size < kSmallFile && !needs_its_name(facts, rules);
      plan.send = is_packable ? PathPlan::Send::packable : PathPlan::Send::plain;
    }
  }
  plan.copy = fate_of_copy(
      facts, stored && (stored->in == Stored::In::own_name || stored->in == Stored::In::versions));
  return plan;
}

std::uint16_t mode_of_copy(const PathFacts& facts, const PlanRules& rules) {
  const Entry usable{.kind = facts.last_kind().value_or(Kind::file), .mode = facts.usable_mode};
  return ModeRules().mode_for(usable, rules.in_a_project) |
         (usable.kind == Kind::folder ? 0700 : 0400);
}

// In a project, private files get packs of their own, so that the group can read the others.
std::uint16_t mode_of_pack(const PathFacts& facts, const PlanRules& rules) {
  return rules.in_a_project && !facts.name_is_private ? widest_mode_around(facts.usable_mode) & 0660
                                                      : 0600;
}

}  // namespace stage::backup
