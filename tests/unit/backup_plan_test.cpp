#include "sync/backup/backup_plan.hpp"

#include <gtest/gtest.h>

#include "transports/local/local_transport.hpp"

namespace stage::backup {
namespace {

using Paths = std::vector<std::string>;

Entry file_holding(const std::string& content) {
  return {.mode = 0644, .stamp = {.size = content.size(), .token = Digest::of(content).low}};
}

class BackupPlanner : public testing::Test {
protected:
  BackupPlanner() { add_folder(""); }

  void add_folder(const std::string& path) {
    survey_.source.entries[path] = {.kind = Kind::folder};
    survey_.source.listed.emplace(path, Scope(options_.filter, "/source"));
  }
  void in_source(const std::string& path, const std::string& content) {
    survey_.source.entries[path] = file_holding(content);
  }
  void under_its_name(const std::string& path, const std::string& content) {
    survey_.plain.entries[path] = file_holding(content);
    survey_.plain_digests[path] = Digest::of(content);
  }
  Item in_manifest(const std::string& path, const std::string& content) {
    Item item = Item::from(path, file_holding(content));
    item.digest = Digest::of(content);
    store_.manifest.record(item, 0, 1);
    return item;
  }
  void backed_up(const std::string& path, const std::string& content) {
    in_manifest(path, content);
    under_its_name(path, content);
  }
  void add_small_files(const std::string& folder, int count) {
    add_folder(folder);
    for (int i = 0; i < count; ++i) in_source(folder + '/' + std::to_string(i), "x");
  }

  BackupPlan plan() { return plan_backup(store_, survey_, place_.capabilities(), options_); }
  Paths unpacked_uploads() {
    Paths paths;
    for (const Upload& upload : plan().uploads) {
      if (!upload.packed) paths.push_back(upload.path);
    }
    return paths;
  }

  LocalTransport place_;
  BackupOptions options_;
  Store store_{place_};
  Survey survey_;
};

TEST_F(BackupPlanner, SendsOnlyWhatIsNew) {
  backed_up("old", "same");
  in_source("old", "same");
  EXPECT_FALSE(plan().has_work());
  in_source("new", "four");
  EXPECT_EQ(unpacked_uploads(), Paths{"new"});
  EXPECT_EQ(plan().demand().bytes, 4U);
  EXPECT_TRUE(plan().displacements.empty());
}

TEST_F(BackupPlanner, KeepsTheVersionThatAnUploadReplaces) {
  backed_up("model", "first");
  in_source("model", "second");
  const BackupPlan planned = plan();
  ASSERT_EQ(planned.uploads.size(), 1U);
  ASSERT_EQ(planned.displacements.size(), 1U);
  EXPECT_TRUE(planned.uploads[0].replaces_a_version);
  EXPECT_EQ(planned.displacements[0].digest, Digest::of("first"));
  EXPECT_EQ(planned.displacements[0].successor, &planned.uploads[0]);
}

TEST_F(BackupPlanner, SetsAsideAFileThatItDidNotWrite) {
  in_manifest("notes", "ours");
  under_its_name("notes", "edited in the backup");
  under_its_name("bystander", "not in the way");
  in_source("notes", "ours");
  const BackupPlan planned = plan();
  EXPECT_EQ(unpacked_uploads(), Paths{"notes"});
  ASSERT_EQ(planned.displacements.size(), 1U);
  EXPECT_FALSE(planned.displacements[0].digest);
  EXPECT_EQ(planned.displacements[0].successor, nullptr);
}

TEST_F(BackupPlanner, SendsAgainWhatTheBackupHasLost) {
  in_manifest("lost", "content");
  in_source("lost", "content");
  EXPECT_EQ(unpacked_uploads(), Paths{"lost"});
}

TEST_F(BackupPlanner, FindsContentInAPackUnlessThePackIsCutShort) {
  store_.add_pack({"000001-a", 512, {Member{in_manifest("whole", "one"), 0}}});
  store_.add_pack({"000001-b", 512, {Member{in_manifest("cut", "two"), 511}}});
  in_source("whole", "one");
  in_source("cut", "two");
  EXPECT_EQ(unpacked_uploads(), Paths{"cut"});
}

TEST_F(BackupPlanner, APurgedFileVanishesButKeepsItsCopy) {
  backed_up("purged", "only copy");
  EXPECT_EQ(plan().vanished, Paths{"purged"});
  EXPECT_FALSE(plan().has_work());
}

TEST_F(BackupPlanner, WhatCouldNotBeSeenHasNotVanished) {
  backed_up("unreadable", "a");
  survey_.source.unexamined.insert("unreadable");
  backed_up("closed/file", "b");
  survey_.source.entries["closed"] = {.kind = Kind::folder};
  survey_.source.unexamined.insert("closed");
  EXPECT_EQ(plan().vanished, Paths{});
}

TEST_F(BackupPlanner, AFolderGivesWayToAFileOfItsName) {
  backed_up("run/log", "lines");
  survey_.plain.entries["run"] = {.kind = Kind::folder};
  in_source("run", "now a file");
  const BackupPlan planned = plan();
  EXPECT_EQ(planned.folders_to_remove, std::set<std::string>{"run"});
  ASSERT_EQ(planned.displacements.size(), 1U);
  EXPECT_EQ(planned.displacements[0].digest, Digest::of("lines"));
  EXPECT_EQ(planned.vanished, Paths{"run/log"});
}

TEST_F(BackupPlanner, ASourcesOwnStageFolderGoesToVersions) {
  add_folder(".stage");
  in_source(".stage/lock", "theirs");
  survey_.source_digests[".stage/lock"] = Digest::of("theirs");
  EXPECT_EQ(plan().uploads.at(0).hidden_as, Digest::of("theirs"));
}

TEST_F(BackupPlanner, PacksTheFullestFoldersOnceThereAreManySmallFiles) {
  add_small_files("few", 2);
  add_small_files("many", 198);
  EXPECT_EQ(unpacked_uploads().size(), 200U);
  in_source("many/one more", "x");
  in_source("many/large", std::string(kSmallFile, 'x'));
  EXPECT_EQ(unpacked_uploads(), (Paths{"few/0", "few/1", "many/large"}));
  options_.packing = Packing::always;
  EXPECT_EQ(unpacked_uploads(), Paths{"many/large"});
  options_.packing = Packing::never;
  EXPECT_EQ(unpacked_uploads().size(), 202U);
}

}  // namespace
}  // namespace stage::backup
