// The planner against a model: one folder, edited at random on both sides between runs.
#include "base/paths.hpp"
#include "sync/plan/plan.hpp"
#include "tests/unit/property.hpp"

namespace stage::test {
namespace {

struct ModelFile {
  std::string content;
  std::int64_t mtime = 0;
  std::uint64_t token = 0;
  std::uint16_t mode = 0644;
};

using Side = std::map<std::string, ModelFile>;

Entry entry_for(const std::string& name, const ModelFile& file) {
  return {
      .name = name, .mode = file.mode, .stamp = {file.content.size(), {file.mtime, 0}, file.token}};
}

Listing listing_for(const Side& side) {
  Listing listing;
  for (const auto& [name, file] : side) listing.push_back(entry_for(name, file));
  return listing;
}

struct World {
  Side source;
  Side destination;
  FolderRecords records;
  /// What the two sides held when a run last left them equal.
  std::map<std::string, std::string> last_agreed;
  std::int64_t clock = 1000;
  std::size_t readings = 0;
  std::size_t writes = 0;
  std::set<std::string> conflicts;

  // Few names and short contents, so that collisions are the rule.
  void edit_at_random() {
    Side& side = pick(3) == 0 ? destination : source;
    const std::string name(1, static_cast<char>('a' + pick(4)));
    const auto token = static_cast<std::uint64_t>(++clock);
    const int what = pick(6);
    if (what < 3 || !side.contains(name)) {
      side[name] = {std::string(1 + pick(2), static_cast<char>('x' + pick(3))), clock, token};
    } else if (what == 3) {
      side.erase(name);
    } else if (what == 4) {
      side[name].mtime = clock;
      side[name].token = token;
    } else {
      side[name].mode ^= 0020;
      side[name].token = token;
    }
  }

  void turn_around() {
    std::swap(source, destination);
    for (auto& [name, record] : records.agreed) std::swap(record.source, record.destination);
    records.intended.clear();
  }

  void read_until_settled(Step& step, const Rules& rules) {
    for (int rounds = 0; needs_reading(step.verdict); ++rounds) {
      RC_ASSERT(rounds < 3);
      ++readings;
      Comparison& comparison = step.comparison;
      // A host's sha256sum tells whether they are the same, and gives no digest of ours.
      const bool hashed_remotely = step.verdict == Verdict::need_comparison && pick(2) == 0;
      if (step.verdict != Verdict::need_destination_digest)
        comparison.source = Digest::of(source.at(step.path).content);
      if (step.verdict != Verdict::need_source_digest && !hashed_remotely) {
        comparison.destination = Digest::of(destination.at(step.path).content);
      }
      if (step.verdict == Verdict::need_comparison) {
        comparison.same = source.at(step.path).content == destination.at(step.path).content;
      }
      step.decide(rules);
    }
  }

  void carry_out(const Step& step, bool killed_after_rename) {
    const std::string& name = step.path;
    if (step.verdict == Verdict::remove) {
      destination.erase(name);
      records.agreed.erase(name);
      last_agreed.erase(name);
      ++writes;
    } else if (step.writes() || step.verdict == Verdict::fix_metadata ||
               step.verdict == Verdict::in_step) {
      Record record = step.writes() ? Record{Kind::file,
                                             Digest::of(source.at(name).content),
                                             {step.source->stamp, step.source->mode}}
                                    : agreement(step.facts());
      if (step.verdict != Verdict::in_step) {
        const std::string content =
            step.writes() ? source.at(name).content : destination.at(name).content;
        destination[name] = {content, step.source->stamp.mtime.seconds,
                             static_cast<std::uint64_t>(++clock), step.mode};
        ++writes;
      }
      const Entry now = entry_for(name, destination.at(name));
      record.destination = {now.stamp, now.mode};
      records.intended.erase(name);
      (killed_after_rename && step.verdict == Verdict::replace ? records.intended
                                                               : records.agreed)[name] = record;
      last_agreed[name] = destination.at(name).content;
    } else if (step.verdict != Verdict::leave_extra) {
      conflicts.insert(name);
    }
  }

  void run(const Rules& rules, bool killed_after_rename = false) {
    readings = writes = 0;
    conflicts.clear();
    const Listing from = listing_for(source);
    const Listing to = listing_for(destination);
    const FolderRecords before = records;
    FolderPlan plan =
        plan_folder({"", from, to, before, {}, [](std::string_view, bool) { return true; }}, rules);
    for (const std::string& name : plan.forgotten) {
      records.agreed.erase(name);
      last_agreed.erase(name);
    }
    for (Step& step : plan.steps) {
      read_until_settled(step, rules);
      carry_out(step, killed_after_rename);
    }
  }
};

World world_with_history() {
  World world;
  for (int runs = pick(4); runs >= 0; --runs) {
    for (int edits = pick(6); edits > 0; --edits) world.edit_at_random();
    if (runs == 0) break;
    world.run({.delete_known = pick(2) == 0});
    if (pick(3) == 0) world.turn_around();
  }
  return world;
}

TEST(Planner, EveryFileArrivesOrIsNamedAsAConflict) {
  check_property([] {
    World world = world_with_history();
    if (pick(4) == 0) world.records = {};
    const Rules rules{
        .checksum = pick(4) == 0, .overwrite = pick(4) == 0, .delete_known = pick(2) == 0};
    world.run(rules);
    RC_ASSERT(!rules.overwrite || world.conflicts.empty());
    for (const auto& [name, file] : world.source) {
      RC_ASSERT(world.conflicts.contains(name) ==
                (world.destination.at(name).content != file.content));
    }
  });
}

TEST(Planner, NothingIsDestroyedOnAGuess) {
  check_property([] {
    World world = world_with_history();
    const World before = world;
    world.run({.checksum = pick(4) == 0, .delete_known = true});
    for (const auto& [name, old] : before.destination) {
      if (world.destination.contains(name) && world.destination.at(name).content == old.content)
        continue;
      RC_ASSERT(before.last_agreed.contains(name) && old.content == before.last_agreed.at(name));
    }
  });
}

TEST(Planner, AnUntouchedCopyNeverConflicts) {
  check_property([] {
    World world = world_with_history();
    const World before = world;
    world.run({});
    for (const std::string& name : world.conflicts) {
      if (!before.last_agreed.contains(name)) continue;
      RC_ASSERT(before.last_agreed.at(name) != before.destination.at(name).content);
    }
  });
}

TEST(Planner, WithoutALedgerOrEvidenceNothingIsReplacedOrDeleted) {
  check_property([] {
    World world = world_with_history();
    world.records = {};
    const World before = world;
    world.run({.delete_known = true});
    for (const auto& [name, old] : before.destination)
      RC_ASSERT(world.destination.at(name).content == old.content);
  });
}

TEST(Planner, ASecondRunReadsAndWritesNothing) {
  check_property([] {
    World world = world_with_history();
    const Rules rules{.overwrite = true, .delete_unknown = true};
    world.run(rules);
    RC_ASSERT(world.source.size() == world.destination.size());
    if (pick(2) == 0) world.turn_around();
    world.run(rules);
    RC_ASSERT(world.readings + world.writes == 0U);
  });
}

TEST(Planner, AKillAfterTheRenameMakesNoFalseConflict) {
  check_property([] {
    World world = world_with_history();
    world.run({.overwrite = true}, true);
    for (auto& [name, file] : world.source) {
      if (pick(2) == 0) file = {std::string(1 + pick(2), 'q'), ++world.clock, 1};
    }
    world.run({});
    RC_ASSERT(world.conflicts.empty());
    for (const auto& [name, file] : world.source)
      RC_ASSERT(world.destination.at(name).content == file.content);
  });
}

TEST(Planner, AnUntrustedStampIsCheckedByContent) {
  const Entry file = entry_for("a", {"x", 5});
  Record record{Kind::file, Digest::of("x"), {file.stamp, file.mode}, {file.stamp, file.mode}};
  const Facts facts{&file, &file, &record, nullptr, file.mode};
  EXPECT_EQ(decide(facts, {}), Verdict::in_step);
  record.source.trusted = false;
  EXPECT_EQ(decide(facts, {}), Verdict::need_source_digest);
  record.destination.trusted = false;
  EXPECT_EQ(decide(facts, {}), Verdict::need_comparison);
}

TEST(Planner, OnlyAnOwnOlderFileInAnEvidentCopyIsReplacedUnknown) {
  const Entry source = entry_for("a", {"ours", 5});
  for (const std::int64_t time : {4, 5, 6}) {
    const Entry there = entry_for("a", {"theirs", time});
    Facts facts{&source, &there};
    EXPECT_NE(decide(facts, {}), Verdict::replace);
    facts.findings.own_in_a_copy = true;
    EXPECT_EQ(decide(facts, {}) == Verdict::replace, time == 4);
  }
}

TEST(Planner, OnlyOurOwnTemporaryFilesAreLitter) {
  const Listing destination{entry_for(".stage-00000000-0123456789ab.tmp", {"theirs", 99}),
                            entry_for(".stage-aaaaaaaa-0123456789ab.tmp", {"ours", 99})};
  const FolderPlan plan = plan_folder({"",
                                       {},
                                       destination,
                                       {},
                                       {"aaaaaaaa"},
                                       [](std::string_view, bool) { return true; },
                                       false,
                                       false,
                                       100},
                                      {.delete_unknown = true});
  EXPECT_EQ(plan.litter, std::vector{destination[1].name});
  EXPECT_TRUE(plan.steps.empty());
}

}  // namespace
}  // namespace stage::test
