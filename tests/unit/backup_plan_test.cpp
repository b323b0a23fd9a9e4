// What a backup decides about a path, which takes no I/O.
#include <gtest/gtest.h>

#include "sync/backup/loose_folders.hpp"
#include "sync/scan/tree_reader.hpp"
#include "sync/store/commit.hpp"
#include "transports/local/local_transport.hpp"

namespace stage::backup {
namespace {

using Send = PathPlan::Send;
using Fate = PathPlan::Copy;

Entry file_holding(const std::string& content) {
  return {.mode = 0644, .stamp = {.size = content.size(), .token = Digest::of(content).low}};
}

class BackupPlanner : public testing::Test {
protected:
  void in_source(const std::string& content) { facts_.source = file_holding(content); }
  void under_its_name(const std::string& content) {
    facts_.copy = file_holding(content);
    facts_.copy_digest = Digest::of(content);
  }
  void in_catalog(const std::string& content, const Stored& stored = {Stored::In::own_name}) {
    Item item = Item::from(facts_.path, file_holding(content));
    item.digest = Digest::of(content);
    facts_.history =
        with_rows(facts_.history, record(facts_.history, item, stored, {++snapshots_}).rows);
  }
  void backed_up(const std::string& content) {
    in_catalog(content);
    under_its_name(content);
  }
  Stored in_a_pack_of(std::uint64_t size) {
    store_.inventory.packs[{1, 1, 1}].tar.stamp.size = size;
    return Stored::packed({1, 1, 1}, 512);
  }

  [[nodiscard]] PlanRules rules() const {
    return {store_, options_, place_.capabilities(), {snapshots_ + 1, 1000}};
  }
  [[nodiscard]] PathPlan plan() const { return plan_path(facts_, rules()); }

  LocalTransport place_;
  BackupOptions options_;
  Vault vault_{place_, "", "backup", nullptr};
  Store store_{vault_};
  PathFacts facts_{"model"};
  std::uint32_t snapshots_ = 0;
};

TEST_F(BackupPlanner, SendsOnlyWhatIsNew) {
  in_source("same");
  EXPECT_EQ(plan().send, Send::packable);
  backed_up("same");
  EXPECT_TRUE(plan().is_idle());
  options_.checksum = true;
  EXPECT_EQ(plan().send, Send::plain);
  facts_.source_digest = Digest::of("same");
  EXPECT_TRUE(plan().is_idle());
}

TEST_F(BackupPlanner, KeepsTheVersionThatAnUploadReplacesAndItsNameToo) {
  backed_up("first");
  in_source("second");
  EXPECT_EQ(plan().send, Send::plain);
  EXPECT_EQ(plan().copy, Fate::to_versions);
}

TEST_F(BackupPlanner, SetsAsideAFileThatItDidNotWriteIfThatIsInTheWay) {
  under_its_name("a stranger's");
  EXPECT_TRUE(plan().is_idle());
  in_catalog("ours");
  in_source("ours");
  EXPECT_EQ(plan().send, Send::plain);
  EXPECT_EQ(plan().copy, Fate::aside);
}

TEST_F(BackupPlanner, SendsAgainWhatTheBackupHasLost) {
  in_catalog("content");
  in_source("content");
  EXPECT_EQ(plan().send, Send::plain);
}

TEST_F(BackupPlanner, FindsContentInAPackUnlessThatIsCutShortOrTheFileIsToBePlain) {
  in_catalog("one", in_a_pack_of(515));
  in_source("one");
  EXPECT_TRUE(plan().is_idle());
  in_a_pack_of(514);
  EXPECT_EQ(plan().send, Send::packable);
  in_a_pack_of(515);
  options_.plain.exclude("model");
  EXPECT_EQ(plan().send, Send::plain);
}

TEST_F(BackupPlanner, APurgedFileVanishesButKeepsItsCopy) {
  backed_up("only copy");
  EXPECT_TRUE(plan().is_idle());
  facts_.is_absent = true;
  EXPECT_EQ(plan().gone.value().gone_at, 1000);
  EXPECT_EQ(plan().copy, Fate::stays);
  facts_.folder_time = 2000;
  EXPECT_EQ(plan().gone.value().gone_at, 2000);
}

TEST_F(BackupPlanner, AFolderGivesWayToAFileOfItsName) {
  backed_up("lines");
  facts_.is_absent = facts_.is_below_a_file = true;
  EXPECT_EQ(plan().copy, Fate::to_versions);
  facts_ = {
      .path = "run", .source = file_holding("now a file"), .copy = Entry{.kind = Kind::folder}};
  EXPECT_EQ(plan().copy, Fate::remove_folder);
}

TEST_F(BackupPlanner, ANewModeIsANewRowForTheSameCopy) {
  backed_up("content");
  in_source("content");
  facts_.source->mode = 0600;
  const History history = with_rows(facts_.history, plan().update.rows);
  ASSERT_EQ(history.size(), 2U);
  EXPECT_EQ(history[0].mode, 0644);
  EXPECT_EQ(history[0].last, 1U);
  EXPECT_EQ(distinct_versions(history).size(), 1U);
}

TEST_F(BackupPlanner, PacksTheFullestFoldersOnceThereAreManySmallFiles) {
  const auto loose_with = [this](int in_many) {
    Spool<PathFacts> paths;
    for (const auto& [folder, count] : {std::pair{"few", 2},
                                        {"many", in_many / 2},
                                        {"many/inner", 3},
                                        {"many", in_many - in_many / 2}}) {
      for (int i = 0; i < count; ++i)
        paths.add({folder + ('/' + std::to_string(paths.size())), file_holding("x")});
    }
    paths.add({"many/large", file_holding(std::string(kSmallFile, 'x'))});
    return choose_loose_folders(paths.read(), rules());
  };
  EXPECT_TRUE(loose_with(195).all);
  EXPECT_FALSE(loose_with(196).all);
  EXPECT_EQ(loose_with(196).some, (std::set<std::string, std::less<>>{"few", "many/inner"}));
  options_.packing = Packing::always;
  EXPECT_FALSE(loose_with(1).contains("few"));
  options_.packing = Packing::never;
  EXPECT_TRUE(loose_with(196).contains("many"));
}

TEST(TreeReading, WhatCouldNotBeSeenHasNotVanished) {
  Filter filter;
  filter.flags.exclude("*.log");
  Tree tree;
  tree.scopes.emplace("", Scope(filter, "/source"));
  const Entry folder{.kind = Kind::folder};
  for (const Found& found : std::vector<Found>{
           {"", folder}, {"closed", folder, false}, {"open", folder}, {"unreadable", {}, false}})
    tree.found.add(found);
  TreeReader reader(tree);
  std::vector<std::string> absent;
  for (const char* path :
       {"closed/file", "gone/deep/file", "open", "open/a.log", "open/file", "unreadable"}) {
    reader.find(path);
    if (reader.confirms_absent(path, false)) absent.emplace_back(path);
  }
  EXPECT_EQ(absent, (std::vector<std::string>{"gone/deep/file", "open/file"}));
}

TEST(ManifestChain, StaysShortAndWritesInProportionToTheChanges) {
  constexpr std::uint64_t kTree = 1'000'000;
  constexpr std::uint64_t kChange = 10;
  constexpr std::uint64_t kRuns = 10'000;
  std::vector<std::uint64_t> layers{kTree};
  std::uint64_t written = 0;
  for (std::uint64_t run = 1; run <= kRuns; ++run) {
    layers.push_back(kChange);
    const std::size_t first = first_to_absorb(layers, layers.size() - 1);
    for (; layers.size() > first + 1; layers.pop_back()) layers[layers.size() - 2] += layers.back();
    ASSERT_LE(layers.size(), 3U);
    ASSERT_LE(layers.back(), run * kChange);
    written += layers.back();
  }
  EXPECT_LT(written / kRuns, kTree / 100);
}

}  // namespace
}  // namespace stage::backup
