// Restores beside a real SQLite database and a real git repository.
#include "tests/support/job_test.hpp"

namespace stage::test {
namespace {

using Living = JobTest;

TEST_F(Living, ARestoreDoesNoHarmAndGivesSomethingThatWorks) {
  add_rows_and_die(1);
  commit("one");
  write_file(data("lost"), "precious");
  ASSERT_TRUE(exits(0, backup()));
  add_rows_and_die(999);
  ASSERT_EQ(rows(), "ok\n1000\n");
  commit("two");
  git({"gc"});
  fs::remove(data("lost"));

  for (const Arguments& flags : {Arguments{}, Arguments{"--at", "1"}, Arguments{"*-wal", "main"},
                                 Arguments{"--overwrite", "*-wal", "*-shm", "main"}}) {
    EXPECT_TRUE(exits(0, restore_in_place(flags)));
    EXPECT_FALSE(fs::exists(data("study.db-wal")));
    EXPECT_EQ(rows(), "ok\n1000\n");
    EXPECT_EQ(last_commit(), "two\n");
  }
  EXPECT_TRUE(holds(data("lost"), "precious"));
}

TEST_F(Living, ALostDatabaseComesBackWithItsLog) {
  add_rows_and_die(5);
  ASSERT_TRUE(exits(0, backup()));
  EXPECT_TRUE(exits(0, restore({"study.db"})));
  EXPECT_EQ(rows("out"), "ok\n5\n");
}

TEST_F(Living, ALogOfAnEarlierSnapshotStaysBehind) {
  add_rows_and_die(1);
  ASSERT_TRUE(exits(0, backup()));
  sql("insert into t values(2), (3)");
  ASSERT_TRUE(exits(0, backup()));
  EXPECT_TRUE(exits(0, restore()));
  EXPECT_EQ(files_in(out()), Names{"study.db"});
  EXPECT_EQ(rows("out"), "ok\n3\n");
  EXPECT_TRUE(exits(0, restore({"--at", "1"})));
  EXPECT_EQ(rows("out"), "ok\n1\n");
}

TEST_F(Living, ADatabaseIsNotLaidBesideALaterLog) {
  sql("create table t(v); insert into t values(1)");
  ASSERT_TRUE(exits(0, backup()));
  add_rows_and_die(999);
  fs::remove(data("study.db"));
  EXPECT_EQ(restore_in_place().problems("conflict"), Names{"study.db"});
  EXPECT_FALSE(fs::exists(data("study.db")));
  EXPECT_TRUE(exits(0, restore_in_place({"--overwrite"})));
  EXPECT_EQ(rows(), "ok\n1\n");
}

TEST_F(Living, OverwriteRollsBackADatabaseAndItsLogTogether) {
  add_rows_and_die(1);
  ASSERT_TRUE(exits(0, backup()));
  add_rows_and_die(999);
  EXPECT_TRUE(exits(0, restore_in_place({"--overwrite"})));
  EXPECT_EQ(rows(), "ok\n1\n");
}

TEST_F(Living, APurgedLogReturnsToItsUnchangedDatabase) {
  add_rows_and_die(5);
  ASSERT_TRUE(exits(0, backup()));
  for (const char* name : {"study.db-wal", "study.db-shm"}) fs::remove(data(name));
  EXPECT_TRUE(exits(0, restore_in_place()));
  EXPECT_EQ(rows(), "ok\n5\n");
  EXPECT_TRUE(mentions(restore({"--exclude", "*-wal"}).err, "incomplete"));
}

TEST_F(Living, OverwriteEndsAMergeThatItRollsBack) {
  commit("one");
  git({"checkout", "-b", "side"});
  write_file(data("theirs"), "x");
  git({"add", "theirs"});
  commit("two");
  git({"checkout", "main"});
  ASSERT_TRUE(exits(0, backup()));
  git({"merge", "--no-ff", "--no-commit", "side"});
  EXPECT_TRUE(exits(0, restore_in_place({"--overwrite"})));
  EXPECT_FALSE(fs::exists(data(".git/MERGE_HEAD")));
}

TEST_F(Living, ARefStaysOutOfALaterOnesWay) {
  commit("one");
  git({"branch", "x"});
  ASSERT_TRUE(exits(0, backup()));
  git({"branch", "-D", "x"});
  git({"branch", "x/y"});
  git({"pack-refs", "--all"});
  remove_tree(data(".git/refs/heads/x"));
  restore_in_place();
  EXPECT_EQ(git({"branch", "--format=%(refname:short)"}), "main\nx/y\n");
}

TEST_F(Living, ADiaryIsNoJournal) {
  make_files(data(), {"lab", "lab-journal"});
  ASSERT_TRUE(exits(0, backup()));
  fs::remove(data("lab-journal"));
  EXPECT_TRUE(exits(0, restore_in_place()));
  EXPECT_TRUE(holds(data("lab-journal"), "lab-journal"));
}

TEST_F(Living, AFinishedMergeAndItsLockStayFinished) {
  commit("one");
  git({"checkout", "-b", "side"});
  commit("two");
  git({"checkout", "main"});
  git({"merge", "--no-ff", "--no-commit", "side"});
  write_file(data(".git/index.lock"), "");
  ASSERT_TRUE(exits(0, backup()));
  EXPECT_TRUE(exits(0, restore()));
  EXPECT_TRUE(fs::exists(out(".git/MERGE_HEAD")));
  EXPECT_FALSE(fs::exists(out(".git/index.lock")));

  fs::remove(data(".git/index.lock"));
  commit("merged");
  EXPECT_TRUE(exits(0, restore_in_place()));
  EXPECT_FALSE(fs::exists(data(".git/MERGE_HEAD")));
  commit("later");
  EXPECT_EQ(lines_of(git({"log", "-1", "--format=%P"})), lines_of(git({"rev-parse", "HEAD^"})));
}

TEST_F(Living, APurgedRefComesBackOverItsOlderPackedEntry) {
  commit("one");
  git({"pack-refs", "--all"});
  commit("two");
  ASSERT_TRUE(exits(0, backup()));
  fs::remove(data(".git/refs/heads/main"));
  ASSERT_EQ(last_commit(), "one\n");
  EXPECT_TRUE(exits(0, restore_in_place()));
  EXPECT_EQ(last_commit(), "two\n");
}

}  // namespace
}  // namespace stage::test
