// What counts as lost and what as retired, in a backup and in the folder that a restore fills.
#include "tests/support/job_test.hpp"

namespace stage::test {
namespace {

/// With the parameter, the source is on a server.
class Fates : public JobTest, public testing::WithParamInterface<std::string> {
protected:
  Fates() {
    if (GetParam() == "server") reach_data_by_server();
    if (GetParam() == "here_encrypted") encrypt();
    make_files(data(), {"code/a.py", "code/b.py", "code/c.py", "code/d.py"});
  }

  void save(const std::string& name) { write_young(name, checkpoint(name)); }

  void save_folder(const std::string& name,
                   const Names& files = {"model.pt", "rank0.pt", "rank1.pt"}) {
    for (const std::string& file : files) save(fs::path(name) / file);
  }

  /// Both a restore and a backup must judge that `retired` went so, and that `lost` was lost.
  void expect_fates(const std::string& fate, const Names& retired, const Names& lost) {
    EXPECT_EQ(restore_in_place({"-n"}).changes("create"), lost) << "before the backup";
    for (const Arguments& flags : {Arguments{"-n"}, Arguments{}}) {
      const Report report = backup(flags);
      EXPECT_EQ(gone(report, fate), retired);
      EXPECT_EQ(gone(report, "lost"), lost);
    }
    EXPECT_EQ(restore_in_place({"-n"}).changes("create"), lost) << "after the backup";
  }

  Names git_files(const std::string& folder) const {
    Names names = files_in(data(folder));
    for (std::string& name : names) name = (fs::path(folder) / name).string();
    return names;
  }
};

INSTANTIATE_TEST_SUITE_P(From, Fates, testing::Values("here", "server", "here_encrypted"),
                         [](const auto& source) { return source.param; });

TEST_P(Fates, AMoveNeedsContentAndTimeOneForOne) {
  make_files(data(), {"cat/1", "cat/2", "cat/3", "old/x"});
  write_file(data("cat/empty"), "");
  fs::copy(data("cat/1"), data("cat/0"));
  fs::last_write_time(data("cat/0"), fs::last_write_time(data("cat/1")));
  ASSERT_TRUE(exits(0, backup()));

  fs::create_directory(data("dog"));
  for (const char* name : {"1", "empty"}) fs::rename(data("cat") / name, data("dog") / name);
  write_file(data("dog/2"), "cat/2");
  for (const char* name : {"cat/0", "cat/2"}) fs::remove(data(name));
  fs::rename(data("old"), data("new"));
  expect_fates("moved", {"cat/1", "old/x"}, {"cat/0", "cat/2", "cat/empty"});

  const Report report = restore_in_place();
  EXPECT_EQ(report.number("files_retired"), 2);
  EXPECT_FALSE(fs::exists(data("old")));
  EXPECT_FALSE(restored({"cat"}).contains("cat/1"));
  EXPECT_TRUE(restored({"old"}).contains("old/x"));
  for (const Arguments& flags :
       std::vector<Arguments>{{"cat/*"}, {"--all"}, {"--at", "1"}, {"--gone-since", "1"}})
    EXPECT_TRUE(restored(flags).contains("cat/1")) << flags[0];
}

TEST_P(Fates, ACopyThatIsNotSavedIsNoMove) {
  write_file(data(".stageignore"), "cache/\n");
  make_files(data(), {"result"});
  ASSERT_TRUE(exits(0, backup()));
  fs::create_directory(data("cache"));
  fs::rename(data("result"), data("cache/result"));
  expect_fates("moved", {}, {"result"});
}

TEST_P(Fates, RotationTakesNoMoreThanArrivedWhole) {
  for (const char* name : {"epoch_1.pt", "epoch_2.pt", "epoch_3.pt", "frame_1.nc"}) save(name);
  write_file(data("epoch_0.pt"), checkpoint("old enough for a purge"));
  ASSERT_TRUE(exits(0, backup()));

  for (const char* name : {"epoch_0.pt", "epoch_1.pt", "frame_1.nc"}) fs::remove(data(name));
  for (const char* name : {"epoch_4.pt", "frame_2.nc"}) save(name);
  expect_fates("rotated", {"epoch_1.pt"}, {"epoch_0.pt", "frame_1.nc"});
  ASSERT_TRUE(exits(0, prune({"--retire", "epoch_0.pt", "--retire", "frame_*"})));

  for (const char* name : {"epoch_2.pt", "epoch_3.pt"}) fs::remove(data(name));
  save("epoch_5.pt");
  write_young("epoch_6.pt", cut_checkpoint("still being written"));
  write_young("epoch_7.pt", "");
  expect_fates("rotated", {}, {"epoch_2.pt", "epoch_3.pt"});

  ASSERT_TRUE(exits(0, prune({"--retire", "*"})));
  save("epoch_6.pt");
  fs::remove(data("epoch_4.pt"));
  expect_fates("rotated", {"epoch_4.pt"}, {});
}

TEST_P(Fates, AFolderIsRotatedOnlyByOneThatLacksNothing) {
  for (const char* name : {"checkpoint-5", "checkpoint-10"}) save_folder(name);
  ASSERT_TRUE(exits(0, backup()));
  remove_tree(data("checkpoint-5"));
  save_folder("checkpoint-15");
  expect_fates("rotated",
               {"checkpoint-5/model.pt", "checkpoint-5/rank0.pt", "checkpoint-5/rank1.pt"}, {});
  ASSERT_TRUE(exits(0, restore_in_place()));
  EXPECT_FALSE(fs::exists(data("checkpoint-5")));

  remove_tree(data("checkpoint-10"));
  save_folder("checkpoint-20", {"model.pt", "rank0.pt"});
  expect_fates("rotated", {},
               {"checkpoint-10/model.pt", "checkpoint-10/rank0.pt", "checkpoint-10/rank1.pt"});
}

TEST_P(Fates, AJobThatDiesTwiceAtOnePointRotatesNothing) {
  save_folder("checkpoint-1", {"model.pt", "optimizer.pt"});
  save_folder("checkpoint-2", {"model.pt"});
  ASSERT_TRUE(exits(0, backup()));
  remove_tree(data("checkpoint-1"));
  save_folder("checkpoint-3", {"model.pt"});
  expect_fates("rotated", {}, {"checkpoint-1/model.pt", "checkpoint-1/optimizer.pt"});
}

TEST_P(Fates, AJobThatBeginsAgainRotatesNothingFurtherOn) {
  for (const char* name : {"epoch_90.pt", "checkpoint-90/model.pt", "ckpt-loss=0.9.pt"}) save(name);
  ASSERT_TRUE(exits(0, backup()));
  for (const char* name : {"epoch_90.pt", "checkpoint-90", "ckpt-loss=0.9.pt"})
    remove_tree(data(name));
  for (const char* name : {"epoch_1.pt", "checkpoint-1/model.pt", "ckpt-loss=0.3.pt"}) save(name);
  expect_fates("rotated", {"ckpt-loss=0.9.pt"}, {"checkpoint-90/model.pt", "epoch_90.pt"});
}

TEST_P(Fates, ACutFileThatMovesLeavesItsWholeVersionLost) {
  save("last.pt");
  ASSERT_TRUE(exits(0, backup()));
  write_young("last.pt", cut_checkpoint("the next epoch"));
  ASSERT_TRUE(exits(0, backup()));
  fs::rename(data("last.pt"), data("last.pt.broken"));
  expect_fates("moved", {}, {"last.pt"});
  EXPECT_EQ(restored()["last.pt"], checkpoint("last.pt"));
}

TEST_P(Fates, AFolderThatHasJustBeenRotatedComesBackByItsName) {
  save_folder("checkpoint-1", {"model.pt"});
  ASSERT_TRUE(exits(0, backup()));
  remove_tree(data("checkpoint-1"));
  save_folder("checkpoint-2", {"model.pt"});
  EXPECT_EQ(restore_in_place({"-n", "checkpoint-1"}).changes("create"),
            Names{"checkpoint-1/model.pt"});
}

TEST_P(Fates, AHistoryThatWasFetchedIsNotCutOffAgain) {
  for (const char* subject : {"one", "two"}) commit(subject);
  git({"clone", "--depth", "1", "file://" + data().string(), "clone"});
  set_mtime(data("clone/.git/shallow"), 1'600'000'000);
  ASSERT_TRUE(exits(0, backup()));
  fs::remove(data("clone/.git/shallow"));
  expect_fates("withdrawn", {}, {"clone/.git/shallow"});
  ASSERT_TRUE(exits(0, restore_in_place()));
  ASSERT_TRUE(exits(0, backup()));

  git({"fetch", "--unshallow"}, "data/clone");
  ASSERT_TRUE(exits(0, restore_in_place()));
  EXPECT_EQ(git({"rev-list", "--count", "HEAD"}, "data/clone"), "2\n");
}

TEST_P(Fates, TheUserCanNameCheckpointsAndThePurgesPeriod) {
  write_file(config_file(), "checkpoints = ['Restart.*.{xtc,cpt}']\n");
  for (const char* name : {"restart.1.cpt", "restart.2.cpt"}) write_young(name, name);
  ASSERT_TRUE(exits(0, backup()));
  fs::remove(data("restart.1.cpt"));
  write_young("restart.3.cpt", "three");
  expect_fates("rotated", {"restart.1.cpt"}, {});

  set_mtime(data("restart.2.cpt"), std::time(nullptr) - 20 * std::int64_t{86'400});
  ASSERT_TRUE(exits(0, backup()));
  fs::remove(data("restart.2.cpt"));
  write_young("restart.4.cpt", "four");
  EXPECT_EQ(gone(backup({"-n"}), "lost"), Names{"restart.2.cpt"});
  EXPECT_EQ(gone(backup({"--after", "60d"}), "rotated"), Names{"restart.2.cpt"});
}

TEST_P(Fates, WhatGitPacksIsWithdrawnAndWhatAPurgeTakesIsLost) {
  commit("one");
  git({"repack", "-d"});
  git({"add", "code"});
  commit("two");
  git({"branch", "deleted"});
  ASSERT_TRUE(exits(0, backup()));

  const Names before = git_files(".git");
  git({"branch", "-D", "deleted"});
  git({"gc"});
  Names withdrawn;
  std::ranges::set_difference(before, git_files(".git"), std::back_inserter(withdrawn));
  ASSERT_GT(withdrawn.size(), 8U);
  expect_fates("withdrawn", withdrawn, {});

  const Names packs = git_files(".git/objects/pack");
  for (const std::string& name : packs) fs::remove(data(name));
  expect_fates("withdrawn", {}, packs);
  ASSERT_TRUE(exits(0, restore_in_place()));
  EXPECT_TRUE(exits(0, run(git_command({"fsck"}))));
  EXPECT_EQ(git({"branch", "--format=%(refname:short)"}), "main\n");
}

TEST_P(Fates, AnOldLooseRefAndTheCheckedOutOneAreLost) {
  commit("one");
  git({"branch", "old"});
  set_mtime(data(".git/refs/heads/old"), 1'600'000'000);
  ASSERT_TRUE(exits(0, backup()));
  fs::remove(data(".git/refs/heads/old"));
  expect_fates("withdrawn", {}, {".git/refs/heads/old"});
  ASSERT_TRUE(exits(0, restore_in_place()));
  ASSERT_TRUE(exits(0, backup()));
  fs::remove(data(".git/refs/heads/main"));
  expect_fates("withdrawn", {}, {".git/refs/heads/main"});
}

TEST_P(Fates, TheLogOfALivingDatabaseIsWithdrawn) {
  add_rows_and_die(5);
  make_files(data(), {"lab", "lab-journal"});
  ASSERT_TRUE(exits(0, backup()));
  sql("insert into t values(6)");
  fs::remove(data("lab-journal"));
  expect_fates("withdrawn", {"study.db-shm", "study.db-wal"}, {"lab-journal"});
  // People open the database in the backup's own folder.
  EXPECT_FALSE(fs::exists(stored("study.db-wal")));
  EXPECT_TRUE(exits(0, check_backup({"--read-data"})));
}

TEST_P(Fates, TheSummarySpeaksOfLossesOnly) {
  save("epoch_1.pt");
  ASSERT_TRUE(exits(0, backup()));
  fs::rename(data("code/a.py"), data("code/z.py"));
  fs::remove(data("epoch_1.pt"));
  save("epoch_2.pt");
  const Outcome outcome = stage(backup_command());
  for (const char* word : {"vanished", "restore", "epoch_1", "a.py"})
    EXPECT_FALSE(mentions(outcome.out + outcome.err, word));
}

TEST_P(Fates, ARestoreCountsWhatDiffers) {
  ASSERT_TRUE(exits(0, backup()));
  write_file(data("code/a.py"), "longer than it was");
  write_file(data("code/b.py"), "same/size");
  write_file(data("code/c.py"), "code/c.py");
  EXPECT_EQ(restore_in_place().number("files_differing"), 2);
}

}  // namespace
}  // namespace stage::test
