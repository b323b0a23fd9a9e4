// Dates as people type them, and which snapshots a prune keeps.
#include "sync/upkeep/retention.hpp"

#include <gtest/gtest.h>

#include <cstdlib>

#include "cli/syntax/times.hpp"
#include "cli/syntax/when.hpp"

namespace stage::test {
namespace {

constexpr std::int64_t kDay = 86'400;
/// Tuesday 2026-12-01 00:00 in the zone below.
constexpr std::int64_t kDecemberFirst = 1'796'101'200;

class InMontreal : public testing::Test {
protected:
  InMontreal() {
    ::setenv("TZ", "EST5", 1);
    ::tzset();
  }
};

TEST_F(InMontreal, EverySpellingOfAMomentIsTheSameMoment) {
  const std::int64_t moment = kDecemberFirst + 14 * 3600 + 30 * 60;
  for (const char* text : {"2026-12-01 14:30",
                           "2026-12-01T14:30:00",
                           " 2026/12/01 14:30:00.25 ",
                           "1 Dec 2026 14:30",
                           "December 1, 2026 2:30 PM",
                           "Tue, 01 Dec 2026 19:30:00 GMT",
                           "2026-12-01T19:30:00Z",
                           "2026-12-01 20:30 +01:00",
                           "20261201T143000",
                           "Tue Dec  1 19:30:00 UTC 2026",
                           "@1796153400",
                           "3d",
                           "3 days ago",
                           "72h",
                           "Tue Dec  1 14:30:00 EST 2026",
                           "Tue Dec  1 02:30:00 PM EST 2026",
                           "Tue  1 Dec 14:30:00 EST 2026",
                           "Tue 01 Dec 2026 02:30:00 PM EST",
                           "Tue Dec  1 16:30:00 -03 2026",
                           "2026-12-01 1430",
                           "2026-12-01T14:30:00,123456789-05:00",
                           "Dec 1st, 2026 at 2:30pm",
                           "1st of December 2026 14:30"}) {
    const auto parsed = cli::parse_moment(text, cli::Edge::start, moment + 3 * kDay);
    ASSERT_TRUE(parsed) << parsed.error().message;
    EXPECT_EQ(*parsed, moment) << text;
  }
  for (const char* text : {"2026-12-01", "20261201", "yesterday"}) {
    EXPECT_EQ(*cli::parse_moment(text, cli::Edge::start, moment + kDay), kDecemberFirst) << text;
    EXPECT_EQ(*cli::parse_moment(text, cli::Edge::end, moment + kDay), kDecemberFirst + kDay - 1)
        << text;
  }
  EXPECT_EQ(*cli::parse_moment("25/12/2026", cli::Edge::start, 0), kDecemberFirst + 24 * kDay);
  for (const char* text : {"01/12/2026", "1.12.2026", "2026-02-30", "2026-12-01 25:00", "26-12-01",
                           "soon", "3", "3x", "1M", "", "Tue 01/12/2026", "202611", "2026-12-01-09",
                           "2026-12-01 143", "Tue Dec  1 14:30:00 CET 2026"}) {
    EXPECT_FALSE(cli::parse_moment(text, cli::Edge::start, moment)) << text;
  }
}

TEST(When, AnAgeInDoubtIsNoTag) {
  const auto when = cli::parse_when("1M", cli::Edge::end);
  ASSERT_FALSE(when);
  EXPECT_NE(when.error().message.find("month"), std::string::npos) << when.error().message;
  EXPECT_FALSE(cli::parse_tag("1M"));
  EXPECT_TRUE(cli::parse_tag("1M-steps"));
}

using Numbers = std::set<std::uint32_t>;

backup::Snapshots snapshots_at(const std::vector<std::int64_t>& times) {
  backup::Snapshots snapshots;
  for (std::uint32_t number = 1; number <= times.size(); ++number)
    snapshots[number] = {number, times[number - 1]};
  return snapshots;
}

TEST_F(InMontreal, EachPeriodKeepsItsLastSnapshot) {
  // Two a day, from 1 to 20 December, after one in October.
  std::vector<std::int64_t> times{kDecemberFirst - 45 * kDay};
  for (int i = 0; i < 40; ++i) times.push_back(kDecemberFirst + i * kDay / 2);
  const auto kept = [&](const backup::Retention& retention) {
    return backup::wanted_snapshots(snapshots_at(times), retention, times.back());
  };
  EXPECT_EQ(kept({}).size(), 41U);
  EXPECT_EQ(kept({.last = 2}), (Numbers{40, 41}));
  EXPECT_EQ(kept({.daily = 3}), (Numbers{37, 39, 41}));
  EXPECT_EQ(kept({.weekly = 3}), (Numbers{13, 27, 41}));
  EXPECT_EQ(kept({.last = 2, .monthly = 5}), (Numbers{1, 40, 41}));
}

TEST_F(InMontreal, AStoppedSnapshotTakesNoFinishedOnesPlace) {
  constexpr std::int64_t kStart = kDecemberFirst;
  auto snapshots = snapshots_at(
      {kStart, kStart + kDay, kStart + kDay + 1, kStart + 2 * kDay, kStart + 3 * kDay});
  for (const std::uint32_t number : {3, 4, 5})
    snapshots[number].state = backup::Snapshot::State::partial;
  const auto kept = [&](const backup::Retention& retention) {
    return backup::wanted_snapshots(snapshots, retention, kStart + 3 * kDay);
  };
  EXPECT_EQ(kept({.last = 1}), (Numbers{2, 5}));
  EXPECT_EQ(kept({.daily = 1}), (Numbers{2, 5}));
  EXPECT_EQ(kept({.daily = 3}), (Numbers{1, 2, 4, 5}));
  snapshots[1].tag = "submitted";
  EXPECT_EQ(kept({.last = 1}), (Numbers{1, 2, 5}));
}

TEST_F(InMontreal, AWrongClockTakesNoDaysPlaceAndAgesNoLoss) {
  constexpr std::int64_t kNow = kDecemberFirst + 10 * kDay;
  constexpr std::int64_t kYear = 365 * kDay;
  const auto snapshots = snapshots_at(
      {kNow - 4 * kDay, kNow - 3 * kDay, kNow + kYear, kNow - kYear, kNow - kDay, kNow - kYear});
  EXPECT_EQ(backup::wanted_snapshots(snapshots, {.daily = 2}, kNow), (Numbers{2, 3, 4, 5, 6}));
  const auto loss_found_by = [](std::uint32_t number, const backup::Snapshots& all) {
    backup::Version gone{{}, 1, number - 1, {}, all.at(number).time};
    return backup::Timeline(all, kNow).latest_time_of_loss(gone);
  };
  EXPECT_EQ(loss_found_by(2, snapshots), kNow - 3 * kDay);
  EXPECT_EQ(loss_found_by(3, snapshots), kNow + kYear);
  EXPECT_EQ(loss_found_by(4, snapshots), kNow - kDay);
  EXPECT_EQ(loss_found_by(6, snapshots), kNow);
  const auto outvoted = snapshots_at(
      {kNow - 2 * kDay, kNow - kDay, kNow - kYear, kNow - kYear + 1, kNow - kYear + 2});
  EXPECT_EQ(loss_found_by(2, outvoted), kNow - kDay);
  EXPECT_EQ(loss_found_by(4, outvoted), kNow);
}

TEST(Manifests, RefuseAPathThatLeavesTheRoot) {
  const auto parses = [](std::string_view path) {
    return backup::parse_item(
               {"f", path, "0", "644", "0.000000000", "99aa06d3014798d86001c324468d497f", "0"})
        .has_value();
  };
  EXPECT_TRUE(parses("a/..b"));
  for (const char* path : {"../a", "a/../../b", "/etc/passwd", "a//b", "", ".", "a/"})
    EXPECT_FALSE(parses(path)) << path;
}

}  // namespace
}  // namespace stage::test
