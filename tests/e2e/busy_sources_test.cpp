// Databases, repositories and checkpoints that are written while they are copied.
#include <thread>

#include "tests/support/job_test.hpp"
#include "tests/support/wait.hpp"

namespace stage::test {
namespace {

constexpr const char* kTable =
    "create table t(v); insert into t select randomblob(900) from generate_series(1, 1000)";

class Busy : public JobTest {
protected:
  /// Each transaction changes rows all over the file, and adds ten. The connection stays open.
  Launch writer(const std::string& journal_mode, const std::string& pause) const {
    return program(
        {"sh", "-c",
         "{ echo 'pragma journal_mode=" + journal_mode +
             "; pragma wal_autocheckpoint=150; pragma synchronous=off;'; while echo '"
             "begin; update t set v = randomblob(900) where rowid % 20 = 0 and rowid < 1000;"
             "insert into t select randomblob(900) from generate_series(1, 10); commit;'"
             "; do sleep " +
             pause + "; done; } | sqlite3 data/study.db"});
  }

  void expect_sound(const fs::path& folder, int least_rows) const {
    const Names said = lines_of(rows(folder));
    ASSERT_EQ(said.at(0), "ok");
    EXPECT_GE(std::stoi(said.at(1)), least_rows);
    EXPECT_EQ(std::stoi(said.at(1)) % 10, 0);
  }

  bool is_sending_to(const fs::path& folder) const {
    return temporary_bytes_in(folder) > 200 * kib;
  }
};

class BusyDatabase : public Busy,
                     public testing::WithParamInterface<std::tuple<std::string, bool>> {
protected:
  BusyDatabase() {
    sql(kTable);
    const auto size = fs::file_size(data("study.db"));
    job_.emplace(writer(std::get<0>(GetParam()), "0.3"));
    EXPECT_TRUE(eventually([&] { return fs::file_size(data("study.db")) > size; }));
  }

  static bool is_far() { return std::get<1>(GetParam()); }

  std::optional<Process> job_;
};

INSTANTIATE_TEST_SUITE_P(In, BusyDatabase,
                         testing::Combine(testing::Values("wal", "delete"), testing::Bool()),
                         [](const auto& way) {
                           return std::get<0>(way.param) +
                                  (std::get<1>(way.param) ? "_far" : "_near");
                         });

// Sending takes longer than the job ever pauses.
TEST_P(BusyDatabase, IsBackedUpAsItWasAtOneMoment) {
  if (is_far()) reach_data_by_server();
  for (const char* pack : {"always", "never"}) {
    ASSERT_TRUE(exits(0, backup({"--bwlimit", "1500K", "--pack", pack})));
    ASSERT_TRUE(exits(0, restore()));
    expect_sound("out", 1010);
  }
  EXPECT_EQ(stored_temporaries(), Names{});
  EXPECT_TRUE(exits(0, check_backup({"--read-data"})));
}

TEST_P(BusyDatabase, IsEncryptedAsItWasAtOneMoment) {
  if (is_far()) reach_data_by_server();
  encrypt();
  ASSERT_TRUE(exits(0, backup({"--bwlimit", "1500K"})));
  ASSERT_TRUE(exits(0, restore()));
  expect_sound("out", 1010);
  EXPECT_EQ(prune().number("bytes_freed"), 0);
}

TEST_P(BusyDatabase, IsCopiedAsItWasAtOneMoment) {
  const std::string source = is_far() ? start().alias() + ':' + local("data").string() : "data";
  ASSERT_TRUE(exits(0, stage({"pull", "--bwlimit", "1500K", source, "copy"})));
  expect_sound("copy", 1010);
}

TEST_F(Busy, ADatabaseThatNeverRestsLeavesTheLastGoodOne) {
  sql(kTable);
  ASSERT_TRUE(exits(0, backup()));
  const std::string good = read_file(data("study.db"));
  // Far too much to be read between two of these writes, even on a busy machine.
  fs::resize_file(data("study.db"), 96 * mib);
  const std::jthread job([this](const std::stop_token& stop) {
    for (std::uint64_t count = 0; !stop.stop_requested(); ++count)
      write_at(data("study.db"), 5000, std::to_string(count));
  });
  const Report report = backup();
  EXPECT_TRUE(exits(1, report));
  EXPECT_EQ(report.problems("failed"), Names{"study.db"});
  EXPECT_TRUE(holds(stored("study.db"), good));
  EXPECT_TRUE(restored()["study.db"] == good);
}

TEST_F(Busy, ACopyLosesTheLogThatItsDatabaseHasFinishedWith) {
  add_rows_and_die(5);
  ASSERT_TRUE(exits(0, stage({"push", "data", "copy"})));
  add_rows_and_die(995);
  sql("vacuum");
  ASSERT_TRUE(exits(0, stage({"push", "data", "copy"})));
  EXPECT_FALSE(fs::exists(local("copy/study.db-wal")));
  EXPECT_EQ(rows("copy"), "ok\n1000\n");
}

TEST_F(Busy, ADatabaseThatIsNamedAloneTakesItsLogAlong) {
  add_rows_and_die(5);
  const std::string far = start().alias() + ':' + data("study.db").string();
  ASSERT_TRUE(exits(0, stage({"pull", far, "pulled/"})));
  EXPECT_EQ(rows("pulled"), "ok\n5\n");
  const Outcome renamed = stage({"push", "data/study.db", "other.db"});
  EXPECT_TRUE(exits(2, renamed));
  EXPECT_TRUE(mentions(renamed.err, "study.db-wal"));

  ASSERT_TRUE(exits(0, stage({"push", "data/study.db", "copy/"})));
  add_rows_and_die(995);
  sql("vacuum");
  ASSERT_TRUE(exits(0, stage({"push", "data/study.db", "copy/"})));
  EXPECT_EQ(rows("copy"), "ok\n1000\n");

  add_rows_and_die(10);
  ASSERT_TRUE(exits(0, stage({"push", "--move", "data/study.db", "moved/"})));
  EXPECT_EQ(files_in(data()), Names{});
  EXPECT_EQ(rows("moved"), "ok\n1010\n");
}

TEST_F(Busy, APushHoldsBackARefWhoseObjectsItHasNotListed) {
  commit("one");
  ASSERT_TRUE(exits(0, stage({"push", "data", "copy"})));
  commit("two");
  // A database goes before the other files.
  add_rows_and_die(1);
  write_at(data("study.db"), fs::file_size(data("study.db")), random_bytes(3 * mib));
  Process pushing(command({"push", "--bwlimit", "2M", "data", "copy"}));
  ASSERT_TRUE(eventually([&] { return is_sending_to(local("copy")); }));
  commit("three");
  EXPECT_TRUE(exits(1, pushing.wait()));
  EXPECT_EQ(last_commit("copy"), "one\n");
  ASSERT_TRUE(exits(0, stage({"push", "data", "copy"})));
  EXPECT_TRUE(exits(0, run(git_command({"fsck"}, "copy"))));
}

TEST_F(Busy, AStoppedBackupHasNoCacheOfObjectsThatItLacks) {
  commit("one");
  ASSERT_TRUE(exits(0, backup()));
  write_file(data("large"), random_bytes(3 * mib));
  git({"add", "large"});
  commit("two");
  git({"gc"});
  fs::remove(data("large"));
  Process saving(command(backup_command({"--bwlimit", "1M"})));
  ASSERT_TRUE(eventually([&] { return is_sending_to(stored(".git/objects/pack")); }));
  saving.signal(SIGTERM);
  saving.wait();
  ASSERT_TRUE(exits(0, restore()));
  EXPECT_TRUE(exits(0, run(git_command({"fsck"}, "out"))));
  EXPECT_EQ(last_commit("out"), "one\n");
}

TEST_F(Busy, ALogIsNotLaidBesideACopyThatWentItsOwnWay) {
  add_rows_and_die(5);
  ASSERT_TRUE(exits(0, stage({"push", "data", "copy"})));
  sql("insert into t values(6); vacuum", "copy");
  add_rows_and_die(100);
  EXPECT_TRUE(exits(1, stage({"push", "data", "copy"})));
  EXPECT_EQ(rows("copy"), "ok\n6\n");
  EXPECT_TRUE(exits(0, stage({"push", "--overwrite", "data", "copy"})));
  EXPECT_EQ(rows("copy"), "ok\n105\n");
}

TEST_F(Busy, ACheckpointThatIsBeingWrittenIsNoGoodCopy) {
  write_young("best.pt", checkpoint("whole"));
  ASSERT_TRUE(exits(0, stage({"push", "data", "copy"})));
  write_young("best.pt", cut_checkpoint(random_bytes(2 * mib)));
  const Process job(program({"sh", "-c", "while sleep 0.02; do echo more >>data/best.pt; done"}));
  ASSERT_TRUE(eventually([&] { return read_file(data("best.pt")).ends_with("more\n"); }));
  EXPECT_EQ(json({"push", "--bwlimit", "4M", "data", "copy"}).problems("failed"), Names{"best.pt"});
  EXPECT_TRUE(holds(local("copy/best.pt"), checkpoint("whole")));
}

TEST_F(Busy, ACommitDuringTheBackupComesWithItsObjects) {
  commit("one");
  write_file(data("large"), random_bytes(3 * mib));
  Process saving(command(backup_command({"--bwlimit", "2M"})));
  ASSERT_TRUE(eventually([&] { return is_sending_to(stored()); }));
  commit("two");
  ASSERT_TRUE(exits(0, saving.wait()));
  ASSERT_TRUE(exits(0, restore()));
  EXPECT_TRUE(exits(0, run(git_command({"fsck"}, "out"))));
  EXPECT_EQ(last_commit("out"), "two\n");
  EXPECT_EQ(snapshots().size(), 1U);
}

}  // namespace
}  // namespace stage::test
