// Restores beside a real SQLite database and a real git repository.
#include "tests/support/backup_test.hpp"

namespace stage::test {
namespace {

class Living : public BackupTest {
protected:
  Report restore_in_place(Arguments flags = {}) const {
    flags.insert(flags.begin(), {"restore", "backup", "data"});
    return json(std::move(flags));
  }

  std::string sql(const std::string& statement, const fs::path& folder = "data") const {
    return run_or_throw(program({"sqlite3", folder / "study.db", statement}));
  }
  std::string rows(const fs::path& folder = "data") const {
    return sql("pragma integrity_check; select count(*) from t", folder);
  }

  /// Ends as a killed job does, with the rows still in the log.
  void add_rows_and_die(int count) const {
    const std::string insert =
        "insert into t select value from generate_series(1, " + std::to_string(count) + ")";
    run_or_throw(program({"sqlite3", "data/study.db", ".dbconfig no_ckpt_on_close on",
                          "pragma journal_mode=wal; create table if not exists t(v)", insert}));
    ASSERT_GT(fs::file_size(data("study.db-wal")), 0U);
  }

  std::string git(Arguments arguments) const {
    arguments.insert(arguments.begin(),
                     {"git", "-C", "data", "-c", "user.name=a", "-c", "user.email=a@example.org"});
    return run_or_throw(program(std::move(arguments)));
  }
  void commit(const std::string& subject) const {
    if (!fs::exists(data(".git"))) git({"init", "-b", "main"});
    git({"commit", "--allow-empty", "-m", subject});
  }
  std::string last_commit() const { return git({"log", "-1", "--format=%s"}); }
};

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
